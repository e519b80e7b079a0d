package lane

import (
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
)

// Purpose keeps the draws for one attempt independent of one another.
type Purpose uint64

const (
	ForArrival Purpose = iota
	ForRepeat
	ForInvalid
	ForPurchase
	ForSample
	ForJitter
	ForWork
	forFaults // two for each fault follow: whether it acts, and for how long
)

// Seed is a scenario's source of chance.
type Seed uint64

// Draw returns a number in [0, 1) that depends on nothing but its arguments.
func (s Seed) Draw(path shop.Path, purpose Purpose) float64 {
	var mixer rand.PCG
	state := uint64(s)
	mix := func(parts ...int) {
		for _, part := range parts {
			mixer.Seed(state, uint64(part))
			mixer.Uint64()
			state = mixer.Uint64()
		}
	}
	attempts := path.Attempts()
	mix(path.Intent, attempts[0], attempts[1], attempts[2], int(purpose))
	if resends := path.Resends(); slices.Max(resends[:]) > 0 {
		mix(resends[:]...)
	}
	return float64(state>>11) / (1 << 53)
}

// Drawn yields the faults at a service that act on an attempt now, with their indexes in Faults.
func (c *Claims) Drawn(at shop.Service, path shop.Path) iter.Seq2[int, *Fault] {
	return func(yield func(int, *Fault) bool) {
		for i := range c.Faults {
			f := &c.Faults[i]
			acts := f.At == at && f.covers(path) && f.ActiveAt(time.Since(c.Start)) &&
				c.Seed.Draw(path, forFaults+Purpose(2*i)) < f.Probability
			if acts && !yield(i, f) {
				return
			}
		}
	}
}

// Plan chooses among the faults that are drawn. idle is how long the attempt's connection lay unused.
func (c *Claims) Plan(at shop.Service, path shop.Path, idle time.Duration) (plan fault.Plan) {
	for i, f := range c.Drawn(at, path) {
		plan.Add(fault.Drawn{Index: i, Action: f.Action, Chance: c.Seed.Draw(path, forFaults+Purpose(2*i+1))}, idle)
	}
	return plan
}
