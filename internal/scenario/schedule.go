package scenario

import (
	"iter"
	"math"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

// Schedule yields each intent's number, from 1, and how far into the round it is due.
func (l Load) Schedule(seed lane.Seed) iter.Seq2[int, time.Duration] {
	return func(yield func(int, time.Duration) bool) {
		count := l.Intents()
		var due time.Duration
		for number := 1; number <= count; number++ {
			switch l.Arrivals {
			case Burst:
			case Poisson:
				// Given their number, Poisson arrivals are sorted uniform draws. This is the
				// earliest of those that remain, so the last one still falls inside the round.
				share := 1 - math.Pow(1-seed.Draw(shop.Path{Intent: number}, lane.ForArrival), 1/float64(count-number+1))
				due += time.Duration(share * float64(l.Duration-due))
			default:
				due = time.Duration(math.Round(float64(number-1) / l.Rate * float64(time.Second)))
			}
			if !yield(number, due) {
				return
			}
		}
	}
}
