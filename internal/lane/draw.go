package lane

import (
	"iter"
	"math/rand/v2"
	"time"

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
	attempts := path.Attempts()
	for _, part := range [...]int{path.Intent, attempts[0], attempts[1], attempts[2], int(purpose)} {
		mixer.Seed(state, uint64(part))
		mixer.Uint64()
		state = mixer.Uint64()
	}
	return float64(state>>11) / (1 << 53)
}

// Drawn yields the faults at a service that act on an attempt now, with their places in Faults.
func (p *Claims) Drawn(at shop.Service, path shop.Path) iter.Seq2[int, *Fault] {
	return func(yield func(int, *Fault) bool) {
		for i := range p.Faults {
			f := &p.Faults[i]
			acts := f.At == at && f.covers(path) && f.ActiveAt(time.Since(p.Start)) &&
				p.Seed.Draw(path, forFaults+Purpose(2*i)) < f.Probability
			if acts && !yield(i, f) {
				return
			}
		}
	}
}

// Delay draws how long the delay at place i in Faults holds an attempt.
func (p *Claims) Delay(i int, path shop.Path) time.Duration {
	return p.Faults[i].For.Quantile(p.Seed.Draw(path, forFaults+Purpose(2*i+1)))
}
