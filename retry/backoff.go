package retry

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A BackoffKind is a rule for the wait between attempts.
type BackoffKind string

// The kinds. For retry n, counted from 0, the ceiling is min(Cap, Base × 2ⁿ).
const (
	None               BackoffKind = "none"                // no wait
	Constant           BackoffKind = "constant"            // Base, whatever Cap is
	Exponential        BackoffKind = "exponential"         // the ceiling
	FullJitter         BackoffKind = "full-jitter"         // from 0 to the ceiling
	EqualJitter        BackoffKind = "equal-jitter"        // from half the ceiling to all of it
	DecorrelatedJitter BackoffKind = "decorrelated-jitter" // from Base to 3 × the last wait, at most Cap
)

// BackoffKinds lists the kinds.
func BackoffKinds() []BackoffKind {
	return []BackoffKind{None, Constant, Exponential, FullJitter, EqualJitter, DecorrelatedJitter}
}

const (
	defaultBase = 100 * time.Millisecond
	defaultCap  = 800 * time.Millisecond
)

// A Backoff says how long to wait between attempts. Each field that is zero has
// a default: FullJitter, 100ms, and the longer of 800ms and Base.
type Backoff struct {
	Kind      BackoffKind
	Base, Cap time.Duration
}

// Validate reports an unknown kind or a negative duration. Do makes no attempt
// under such a Backoff.
func (b Backoff) Validate() error {
	if b.Kind != "" && !slices.Contains(BackoffKinds(), b.Kind) {
		return fmt.Errorf("backoff kind %q is not one of %v", b.Kind, BackoffKinds())
	}
	if b.Base < 0 || b.Cap < 0 {
		return fmt.Errorf("backoff base %v and cap %v must not be negative", b.Base, b.Cap)
	}
	return nil
}

func (b Backoff) jittered() bool {
	return b.Kind != None && b.Kind != Constant && b.Kind != Exponential
}

// wait returns the wait before retry n, counted from 0. random is in [0,1).
func (b Backoff) wait(n int, last time.Duration, random float64) time.Duration {
	base := cmp.Or(b.Base, defaultBase)
	limit := cmp.Or(b.Cap, max(defaultCap, base))
	ceiling := limit
	if base <= limit>>n {
		ceiling = base << n
	}
	// In floating point, so that a huge duration saturates instead of wrapping.
	between := func(low, high float64) time.Duration {
		if wait := low + random*(high-low); wait < float64(limit) {
			return time.Duration(wait)
		}
		return limit
	}
	switch b.Kind {
	case None:
		return 0
	case Constant:
		return base
	case Exponential:
		return ceiling
	case EqualJitter:
		return between(float64(ceiling)/2, float64(ceiling))
	case DecorrelatedJitter:
		return between(float64(base), 3*float64(max(last, base)))
	default:
		return between(0, float64(ceiling))
	}
}
