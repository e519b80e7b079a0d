package retry

import (
	"math"
	"time"
)

// A Call holds the rules of retrying, and the state of one call under them. It
// never sleeps: its user says what time it is and draws the random numbers. So
// the same rules serve [Do] and a simulation in virtual time.
//
// Use Begin before each attempt and Next after it. Under a policy that hedges, use
// Hedge once the latest attempt is HedgeAfter old, and Abandon for those that still
// run when the call stops. A Call allocates nothing and reads no clock, except that
// a [Breaker] does both. It is not safe for concurrent use.
type Call struct {
	policy   *Policy
	attempts int
	doubt    bool
	backoff  time.Duration // the latest one
	resuming bool          // the next Begin goes on with the last attempt, after a redirect
	reserved bool          // a token is taken for a retry that has not begun

	hedges, running int
	// These remember the failures that came while another attempt was running.
	refused bool          // one may not be repeated
	asked   time.Duration // the longest Retry-After
}

// NewCall starts a call. Of the policy it ignores Deadline and Rand, whose
// values come with each step, and it takes the Backoff to be valid.
func NewCall(policy *Policy) Call { return Call{policy: policy} }

// NoDeadline is the time left to a call that has no deadline.
const NoDeadline time.Duration = math.MaxInt64

// A Moment is the caller's situation at one step of a [Call].
type Moment struct {
	Left     time.Duration // until the deadline, or NoDeadline
	Canceled bool          // the caller has left
}

// An Attempt is one that [Call.Begin] has allowed.
type Attempt struct {
	Number int         // from 1
	report func(error) // tells the breaker how it ended; nil without one
}

// A Decision is what follows an attempt: a stop, or else a wait and a retry.
type Decision struct {
	Stop       Stop // empty if the call goes on
	Pending    bool // no retry follows yet, because another attempt is still running
	Wait       time.Duration
	RetryAfter bool // the server's Retry-After made the wait longer than the backoff
}

// Attempts returns how many attempts have begun.
func (c *Call) Attempts() int { return c.attempts }

// Doubt reports whether some attempt was doubtful.
func (c *Call) Doubt() bool { return c.doubt }

// Begin allows an attempt now, or returns the reason to stop.
func (c *Call) Begin(now Moment) (Attempt, Stop) {
	var attempt Attempt
	var stop Stop
	switch {
	case now.Canceled && c.policy.Breaker.Open():
		stop = StopBreaker
	case now.Canceled:
		stop = StopCanceled
	case now.Left <= 0:
		stop = StopDeadline
	default:
		attempt.report, stop = c.policy.Breaker.admit()
	}
	if stop != "" {
		c.Release()
		return Attempt{}, stop
	}
	if c.attempts == 0 {
		c.policy.Budget.earn()
	}
	if !c.resuming {
		c.attempts++
	}
	c.resuming, c.reserved = false, false
	c.running++
	attempt.Number = c.attempts
	return attempt, ""
}

// Hedge allows an attempt beside those that are running, for an attempt and a token.
// It allows none after a failure that may not be repeated, or that asked for a wait.
func (c *Call) Hedge(now Moment) (Attempt, bool) {
	if c.running == 0 || c.attempts >= c.policy.Attempts || c.refused || c.asked > 0 || !c.policy.Budget.take() {
		return Attempt{}, false
	}
	c.reserved = true
	attempt, stop := c.Begin(now)
	if stop == "" {
		c.hedges++
	}
	return attempt, stop == ""
}

// Abandon takes the outcome of an attempt that was canceled because the call had stopped.
func (c *Call) Abandon(attempt Attempt, outcome Outcome) { c.end(attempt, outcome, true) }

func (c *Call) end(attempt Attempt, outcome Outcome, canceled bool) {
	if attempt.report != nil {
		attempt.report(breakerResult(outcome, canceled))
	}
	c.doubt = c.doubt || outcome.Doubtful
	c.running--
}

// Next takes the outcome of an attempt and decides what follows. random is in
// [0,1). A retry takes its token here, before the wait, so that nobody waits in vain.
func (c *Call) Next(attempt Attempt, outcome Outcome, now Moment, random float64) Decision {
	c.end(attempt, outcome, now.Canceled)
	if outcome.Err == nil {
		return Decision{Stop: StopConfirmed}
	}
	c.refused = c.refused || !outcome.Retryable
	if !c.policy.IgnoreRetryAfter {
		c.asked = max(c.asked, outcome.RetryAfter)
	}
	switch {
	case c.running > 0 && !outcome.conclusive:
		return Decision{Pending: true}
	case c.refused:
		return Decision{Stop: StopNotRetryable}
	case c.attempts >= c.policy.Attempts:
		return Decision{Stop: StopAttempts}
	}

	asked := c.asked
	c.asked = 0
	c.backoff = c.policy.Backoff.wait(c.attempts-1, c.backoff, random)
	switch {
	case asked > 0 && asked >= now.Left, asked > MaxRetryAfter && now.Left == NoDeadline:
		return Decision{Stop: StopRetryAfter}
	case c.backoff >= now.Left && now.Left != NoDeadline && !now.Canceled:
		return Decision{Stop: StopDeadline}
	case !c.policy.Budget.take():
		return Decision{Stop: StopBudget}
	}
	c.reserved = true
	switch {
	case c.policy.Breaker.Open():
		c.Release()
		return Decision{Stop: StopBreaker}
	case now.Canceled:
		c.Release()
		return Decision{Stop: StopCanceled}
	}
	wait := max(c.backoff, c.withJitter(asked, now.Left, random))
	return Decision{Wait: wait, RetryAfter: wait > c.backoff}
}

// withJitter adds a random backoff to the wait that the server asked for, or all
// who were told the same would come back together. The addition leaves the
// attempt at least half of the time that remains after that wait.
func (c *Call) withJitter(asked, left time.Duration, random float64) time.Duration {
	if asked <= 0 || !c.policy.Backoff.jittered() {
		return asked
	}
	if spare := (left - asked) / 2; c.backoff > spare {
		return asked + time.Duration(random*float64(spare))
	}
	return asked + c.backoff
}

// Release returns the token of a retry that Next decided on and that will not begin.
func (c *Call) Release() {
	if c.reserved {
		c.reserved = false
		c.policy.Budget.refund()
	}
}
