package room

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/loadgen"
)

// maxCount bounds a guest's references, and with them its requests and its share of the disk.
const maxCount = 100

var (
	//go:embed task.yaml
	defaultTask []byte
	//go:embed starters
	starters embed.FS
)

// OpenTask reads the scenario that guests are to meet: a lesson, a file, or the room's own if
// nameOrPath is empty.
func OpenTask(nameOrPath string) (*scenario.Scenario, error) {
	if nameOrPath == "" {
		return scenario.Parse("task.yaml", defaultTask, scenario.Options{})
	}
	s, err := scenario.Open(nameOrPath)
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
	return s, nil
}

// Allowance is what each guest may take of the services.
func (r *Room) Allowance() lane.Allowance {
	return lane.Allowance{Rate: 20, Burst: maxCount, InFlight: maxCount, Requests: 20 * r.Task.Load.Intents(), BodyBytes: 1024}
}

// Starter is a client to paste and improve. It sends each order once.
type Starter struct{ Language, Code string }

// plainURL holds nothing that could end a quoted string in any starter.
var plainURL = regexp.MustCompile(`^[\w.:/\[\]%~-]+$`)

// Starters returns the guest's, for the gateway at url.
func (s *Seat) Starters(url string) ([]Starter, error) {
	if !plainURL.MatchString(url) {
		return nil, fmt.Errorf("the gateway's address %q cannot be put in a script", url)
	}
	templates, err := template.ParseFS(starters, "starters/*.tmpl")
	if err != nil {
		return nil, err
	}
	values := struct {
		*loadgen.Guest
		URL string
	}{s.Guest, url}
	var all []Starter
	for _, language := range []string{"curl", "PowerShell", "Python"} {
		var code strings.Builder
		if err := templates.ExecuteTemplate(&code, language+".tmpl", values); err != nil {
			return nil, err
		}
		all = append(all, Starter{language, code.String()})
	}
	return all, nil
}
