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

// Meets reports whether the fault at that index acts on an attempt which comes while it is active.
func (s Seed) Meets(f *Fault, index int, path shop.Path) bool {
	return f.Covers(path) && s.Draw(path, forFaults+Purpose(2*index)) < f.Probability
}

// Acting is the fault at that index, with the draw for how long it acts on an attempt.
func (s Seed) Acting(f *Fault, index int, path shop.Path) fault.Drawn {
	return fault.Drawn{Index: index, Action: f.Action, Chance: s.Draw(path, forFaults+Purpose(2*index+1))}
}

// Drawn yields the faults at a service that act on an attempt now, with their indexes in Faults.
func (c *Claims) Drawn(at shop.Service, path shop.Path) iter.Seq2[int, *Fault] {
	return func(yield func(int, *Fault) bool) {
		for i := range c.Faults {
			f := &c.Faults[i]
			if f.At == at && f.ActiveAt(time.Since(c.Start)) && c.Seed.Meets(f, i, path) && !yield(i, f) {
				return
			}
		}
	}
}

// Plan chooses among the faults that are drawn. idle is how long the attempt's connection lay unused.
func (c *Claims) Plan(at shop.Service, path shop.Path, idle time.Duration) (plan fault.Plan) {
	for i, f := range c.Drawn(at, path) {
		plan.Add(c.Seed.Acting(f, i, path), idle)
	}
	return plan
}
