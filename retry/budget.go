package retry

import (
	"math"
	"sync/atomic"
)

// token is one token in the budget's unit. Counting whole thousandths makes ten
// refills of 0.1 exactly one token.
const token = 1000

// A Budget is a bucket of tokens that caps the load which retries add. A retry
// or a hedge costs one token, and each first attempt earns a fraction of one. It
// is safe for concurrent use.
type Budget struct {
	size, refill int64
	level        atomic.Int64
}

// NewBudget returns a full bucket of the given size, to which each first attempt
// adds refill, rounded to 0.001. Negative values count as 0.
func NewBudget(tokens int, refill float64) *Budget {
	b := &Budget{size: int64(min(max(tokens, 0), math.MaxInt32)) * token}
	if refill > 0 {
		b.refill = int64(min(math.Round(refill*token), float64(b.size)))
	}
	b.level.Store(b.size)
	return b
}

// Tokens returns what the bucket holds now.
func (b *Budget) Tokens() float64 { return float64(b.level.Load()) / token }

func (b *Budget) take() bool { return b == nil || b.add(-token) }

func (b *Budget) refund() {
	if b != nil {
		b.add(token)
	}
}

func (b *Budget) earn() {
	if b != nil {
		b.add(b.refill)
	}
}

// add changes the level, up to the size. It refuses to go below zero.
func (b *Budget) add(amount int64) bool {
	for {
		old := b.level.Load()
		level := min(old+amount, b.size)
		if level < 0 {
			return false
		}
		if level == old || b.level.CompareAndSwap(old, level) {
			return true
		}
	}
}
