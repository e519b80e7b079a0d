package server

import (
	"hash/maphash"
	"sync"

	"github.com/retrylab/retrylab/internal/shop"
)

// keptArrivals is the least number of recent attempts that a service remembers. It keeps at most twice as many.
const keptArrivals = 1 << 16

// resendCounter notices an attempt that arrives again, as one does that a proxy or a library resends.
// Without a number of its own, the resend would draw the very fault that it is meant to get past.
type resendCounter struct {
	mu            sync.Mutex
	recent, older map[uint64]int // arrivals, by a hash of the round and the attempt
}

// count records an arrival, and returns the number of earlier ones.
func (c *resendCounter) count(round maphash.Seed, path shop.Path) int {
	attempt := maphash.Comparable(round, path)
	c.mu.Lock()
	defer c.mu.Unlock()
	earlier := max(c.recent[attempt], c.older[attempt])
	if c.recent == nil || len(c.recent) == keptArrivals {
		c.recent, c.older = map[uint64]int{}, c.recent
	}
	c.recent[attempt] = earlier + 1
	return earlier
}
