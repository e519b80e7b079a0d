// Package retry repeats attempts under one deadline, with backoff, hedging, a
// token budget and a circuit breaker. It always says why it stopped, and whether
// an attempt may have had an effect.
//
// Start with [NewClient], an HTTP client with limits, retries and traces. It is
// made of a [Transport], which is built on [Do], the loop for any kind of attempt.
// [Call] holds the rules of that loop, without a clock.
package retry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// A Stop is the reason why no further attempt was made.
type Stop string

// Where several reasons apply, the first of these counts, except that a caller
// who has left is never reported as StopDeadline.
const (
	StopConfirmed    Stop = "confirmed"     // an attempt succeeded, or its effect was found
	StopNotRetryable Stop = "not-retryable" // the last attempt may not be repeated
	StopAttempts     Stop = "attempts"      // all attempts are used
	StopRetryAfter   Stop = "retry-after"   // the server asked for a wait that does not fit
	StopDeadline     Stop = "deadline"      // the deadline passed, or would during the backoff
	StopBudget       Stop = "budget"        // the budget holds no whole token
	StopBreaker      Stop = "breaker"       // the breaker refused the attempt
	StopCanceled     Stop = "canceled"      // the caller left
)

// Stops lists the reasons in their order of precedence.
func Stops() []Stop {
	return []Stop{
		StopConfirmed, StopNotRetryable, StopAttempts, StopRetryAfter,
		StopDeadline, StopBudget, StopBreaker, StopCanceled,
	}
}

// A Policy says how often and when to try. Calls that share a Budget or a
// Breaker are limited together.
type Policy struct {
	// Attempts is the number of sends, the first included. Do makes at least one.
	Attempts int
	// Deadline covers all attempts and waits together; 0 means only the context's.
	Deadline time.Duration
	Backoff  Backoff
	Budget   *Budget  // nil means none
	Breaker  *Breaker // nil means none
	// HedgeAfter, if positive, begins the next attempt once the latest is that old,
	// and leaves the earlier ones running. The first to confirm wins, and the others
	// are canceled. A hedge costs an attempt and a token, as a retry does.
	HedgeAfter time.Duration
	// IgnoreRetryAfter makes the backoff alone decide each wait.
	IgnoreRetryAfter bool
	// Rand returns a number in [0,1) for the wait after the given attempt;
	// nil means math/rand/v2.
	Rand func(attempt int) float64
}

// An Outcome is what came of one attempt.
type Outcome struct {
	Err        error         // nil confirms
	Retryable  bool          // it is safe and useful to repeat the attempt
	Doubtful   bool          // the attempt may have had an effect
	RetryAfter time.Duration // the least wait that the server asked for
	Health     Health        // how a failure counts for the breaker
	// Reconcile, if set, is asked whether the effect has come about: after the
	// wait, or at once if no attempt follows. If so, the call is confirmed. Asking
	// is no attempt: it costs no token, and the breaker does not count it.
	Reconcile func(context.Context) bool

	// These are set by a Transport.
	response   *http.Response
	conclusive bool // a failure that no other running attempt can improve on
}

// discard frees what the outcome holds, once another has taken its place.
func (o *Outcome) discard() {
	if o.response != nil {
		_ = o.response.Body.Close()
		o.response = nil
	}
}

// A Result is what came of all the attempts.
type Result struct {
	Stop     Stop
	Attempts int   // how many were made
	Hedges   int   // how many of them began while an earlier one was running
	Doubt    bool  // some attempt was doubtful, perhaps one that lost to a hedge
	Err      error // an *Error; nil only when confirmed
}

// An Error is the failure of a whole call. It wraps the last attempt's error
// and, if the context had ended, the context's cause.
type Error struct {
	Stop     Stop
	Attempts int
	Doubt    bool  // some attempt may have had an effect
	Err      error // the last attempt's error, or why there was no attempt
	cause    error
}

func (e *Error) Error() string {
	doubt := ""
	if e.Doubt {
		doubt = ", effect unknown"
	}
	return fmt.Sprintf("stopped (%s, attempts: %d%s): %v", e.Stop, e.Attempts, doubt, e.Err)
}

func (e *Error) Unwrap() []error {
	if e.cause == nil {
		return []error{e.Err}
	}
	return []error{e.Err, e.cause}
}

// Timeout reports whether the deadline stopped the call, or its last attempt timed out.
func (e *Error) Timeout() bool {
	return e.Stop == StopDeadline || errors.Is(e, context.DeadlineExceeded)
}
