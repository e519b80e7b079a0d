package room

import (
	"embed"
	"fmt"
	"io/fs"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/loadgen"
)

// maxCount bounds a guest's references, and with them its requests and its share of the disk.
const maxCount = 100

//go:embed levels
var ownLevels embed.FS

// Level is a scenario that a guest must pass before the next.
type Level struct {
	// Number counts from 1.
	Number int
	*scenario.Scenario
}

// OpenLevels reads a level from each lesson or file. With none, it reads the room's own.
func OpenLevels(namesOrPaths []string) (levels []Level, err error) {
	open := scenario.Open
	if len(namesOrPaths) == 0 {
		namesOrPaths, _ = fs.Glob(ownLevels, "levels/*.yaml") // fails only for a malformed pattern
		open = openOwn
	}
	for i, nameOrPath := range namesOrPaths {
		s, err := open(nameOrPath)
		if err != nil {
			return nil, err
		}
		if count := s.Load.Intents(); count > maxCount {
			return nil, fmt.Errorf("a guest of a room places at most %d references, and rate × duration is %d in %s; lower either", maxCount, count, s.Name)
		}
		if err := loadgen.CheckGuest(s); err != nil {
			return nil, err
		}
		s.Name = "room" // so that the guests' metrics are never those of a lesson that is playing
		levels = append(levels, Level{i + 1, s})
	}
	return levels, nil
}

func openOwn(path string) (*scenario.Scenario, error) {
	source, err := ownLevels.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return scenario.Parse(path, source, scenario.Options{})
}

// Allowance is what each guest may take of the services.
func (l Level) Allowance() lane.Allowance {
	return lane.Allowance{Rate: 20, Burst: maxCount, InFlight: maxCount, Requests: 20 * l.Load.Intents(), BodyBytes: 1024}
}
