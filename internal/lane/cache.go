package lane

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// keptLanes is enough for a scenario's lanes and a room of guests.
const keptLanes = 256

// Cache keeps one kind of part, such as a pool or a budget, for each lane across rounds.
// A part is rebuilt only when its own settings S change, so that an edit to anything else
// cannot cure a retry storm by accident.
type Cache[S comparable, P any] struct {
	mu    sync.Mutex
	lanes *simplelru.LRU[string, builtPart[S, P]]
	build func(S) P
}

type builtPart[S comparable, P any] struct {
	settings S
	part     P
}

// NewCache makes parts with build. If retire is not nil it is told of each part that is given
// up, which an earlier round may still be using.
func NewCache[S comparable, P any](build func(S) P, retire func(P)) *Cache[S, P] {
	if retire == nil {
		retire = func(P) {}
	}
	lanes, _ := simplelru.NewLRU(keptLanes, func(_ string, old builtPart[S, P]) { retire(old.part) }) // fails only for a size below 1
	return &Cache[S, P]{lanes: lanes, build: build}
}

// For returns a lane's part. Call it once a round: two rounds that overlap may differ in settings.
// Nil settings mean that the lane has no such part, and give the zero P.
func (c *Cache[S, P]) For(laneID string, settings *S) (part P) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if built, known := c.lanes.Get(laneID); known && settings != nil && built.settings == *settings {
		return built.part
	}
	c.lanes.Remove(laneID)
	if settings != nil {
		part = c.build(*settings)
		c.lanes.Add(laneID, builtPart[S, P]{*settings, part})
	}
	return part
}

// Close retires every part.
func (c *Cache[S, P]) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lanes.Purge()
}
