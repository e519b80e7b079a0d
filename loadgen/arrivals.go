package loadgen

import (
	"iter"
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
)

// arrival is an intent before it begins. Every lane gets the same ones.
type arrival struct {
	number int
	due    time.Duration // into the round
	// purchase is the number of the first intent that bought the same thing.
	purchase int
}

// arrivals yields a round's intents in the order in which they are due.
func arrivals(load scenario.Load, seed lane.Seed) iter.Seq[arrival] {
	return func(yield func(arrival) bool) {
		var a arrival
		for a.number, a.due = range load.Schedule(seed) {
			path := shop.Path{Intent: a.number}
			if a.number == 1 || seed.Draw(path, lane.ForRepeat) >= load.Repeat {
				a.purchase = a.number
			}
			if !yield(a) {
				return
			}
		}
	}
}

// draft is what an intent orders. No two purchases cost the same, so only a repeat has the body
// of another intent. The tenant is left to the token.
func draft(load scenario.Load, seed lane.Seed, a arrival) shop.Draft {
	books := [...]string{"Moby-Dick", "Middlemarch", "Frankenstein", "Persuasion", "Dracula", "Walden"}
	path := shop.Path{Intent: a.purchase}
	d := shop.Draft{
		AmountCents: 1199 + int64(a.purchase),
		Synthetic:   true,
		Book:        books[int(seed.Draw(path, lane.ForPurchase)*float64(len(books)))],
		Quantity:    1,
	}
	if load.Repeat == 0 {
		d.Reference = strconv.Itoa(a.number)
	}
	if seed.Draw(path, lane.ForInvalid) < load.Invalid {
		d.AmountCents = -d.AmountCents
	}
	return d
}
