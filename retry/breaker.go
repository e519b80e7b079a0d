package retry

import (
	"errors"
	"time"

	"github.com/sony/gobreaker/v2"
)

// ErrBreakerOpen is the error of a call whose first attempt the breaker refused.
var ErrBreakerOpen = errors.New("the circuit breaker is open")

// Health is what a failed attempt says about the server, for the [Breaker].
type Health int

// The zero Health suits a caller that retries transient failures and no others.
const (
	UnhealthyIfRetryable Health = iota
	Unhealthy                   // a transient failure, even if it is not retried
	Healthy                     // the request was at fault, even if it is retried
)

// BreakerConfig describes a [Breaker]. A field that is not positive has its default.
type BreakerConfig struct {
	FailureRatio float64       // the share of failed attempts that opens it; default 0.5
	Window       time.Duration // how far back it counts, in ten steps; default 10s
	OpenFor      time.Duration // the wait before a trial, and between trials that hang; default 5s
	MinAttempts  int           // with fewer in the window it stays closed; default 10
}

// A Breaker refuses every attempt, first ones too, while too many are failing.
// Only transient failures count against it, and an attempt whose caller left
// does not count at all. It is safe for concurrent use.
type Breaker struct {
	circuit *gobreaker.TwoStepCircuitBreaker[struct{}]
	openFor time.Duration
}

// How an attempt is reported to gobreaker, which takes only errors.
var (
	errUnhealthy = errors.New("unhealthy")
	errAbandoned = errors.New("abandoned")
)

// NewBreaker returns a closed Breaker.
func NewBreaker(config BreakerConfig) *Breaker {
	ratio := positiveOr(config.FailureRatio, 0.5)
	window := positiveOr(config.Window, 10*time.Second)
	minAttempts := positiveOr(config.MinAttempts, 10)
	openFor := positiveOr(config.OpenFor, 5*time.Second)
	return &Breaker{openFor: openFor, circuit: gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		Interval:     window,
		BucketPeriod: window / 10,
		Timeout:      openFor,
		IsExcluded:   func(err error) bool { return errors.Is(err, errAbandoned) },
		ReadyToTrip: func(counts gobreaker.Counts) bool {
			ended := int(counts.TotalFailures) + int(counts.TotalSuccesses)
			return ended >= minAttempts && float64(counts.TotalFailures)/float64(ended) >= ratio
		},
	})}
}

func positiveOr[N int | float64 | time.Duration](n, fallback N) N {
	if n > 0 {
		return n
	}
	return fallback
}

// Open reports whether the breaker refuses all attempts, as it also does while
// a trial is running. A nil Breaker never does.
func (b *Breaker) Open() bool {
	if b == nil {
		return false
	}
	state, counts := b.circuit.State(), b.circuit.Counts()
	return state == gobreaker.StateOpen || state == gobreaker.StateHalfOpen && counts.Requests > counts.TotalExclusions
}

// admit returns the function that takes an attempt's result, or StopBreaker.
func (b *Breaker) admit() (report func(error), stop Stop) {
	if b == nil {
		return nil, ""
	}
	done, err := b.circuit.Allow()
	if err != nil {
		return nil, StopBreaker
	}
	if b.circuit.State() != gobreaker.StateHalfOpen {
		return done, ""
	}
	// A trial that hangs gives its place to another. Its result still counts if it comes.
	overdue := time.AfterFunc(b.openFor, func() { done(errAbandoned) })
	return func(result error) {
		if overdue.Stop() || !errors.Is(result, errAbandoned) {
			done(result)
		}
	}, ""
}

func breakerResult(outcome Outcome, canceled bool) error {
	switch {
	case outcome.Err == nil:
		return nil
	case canceled:
		return errAbandoned
	case outcome.Health == Unhealthy, outcome.Health == UnhealthyIfRetryable && outcome.Retryable:
		return errUnhealthy
	default:
		return nil
	}
}
