package lane

import (
	"time"

	"github.com/retrylab/retrylab/retry"
)

// Policy is how one caller times out, retries and pools.
type Policy struct {
	Attempts   int        `json:"attempts" yaml:"attempts"`
	Deadline   Limit      `json:"deadline" yaml:"deadline"`
	Timeouts   Timeouts   `json:"timeouts" yaml:"timeouts"`
	Backoff    Backoff    `json:"backoff" yaml:"backoff"`
	Hedge      *Hedge     `json:"hedge" yaml:"hedge"`
	Budget     *Budget    `json:"budget" yaml:"budget"`
	Breaker    *Breaker   `json:"breaker" yaml:"breaker"`
	RetryOn    RetryOn    `json:"retry_on" yaml:"retry-on"`
	RetryAfter RetryAfter `json:"retry_after" yaml:"retry-after"`
	Propagate  bool       `json:"propagate" yaml:"propagate"`
	Pool       Pool       `json:"pool" yaml:"pool"`
	Protocol   Protocol   `json:"protocol" yaml:"protocol"`
}

// Timeouts are the limits within one attempt.
type Timeouts struct {
	Attempt  Limit `json:"attempt" yaml:"attempt"`
	PoolWait Limit `json:"pool_wait" yaml:"pool-wait"`
	Connect  Limit `json:"connect" yaml:"connect"`
	Server   Limit `json:"server" yaml:"server"`
	BodyRead Limit `json:"body_read" yaml:"body-read"`
	BodyIdle Limit `json:"body_idle" yaml:"body-idle"`
}

// Backoff is the wait between attempts.
type Backoff struct {
	Kind retry.BackoffKind `json:"kind" yaml:"kind"`
	Base Duration          `json:"base" yaml:"base"`
	Cap  Duration          `json:"cap" yaml:"cap"`
}

// Hedge begins the next attempt while the earlier ones still run.
type Hedge struct {
	After Duration `json:"after" yaml:"after"`
}

// Budget is a bucket of retries and hedges that first attempts refill.
type Budget struct {
	Tokens int     `json:"tokens" yaml:"tokens"`
	Refill float64 `json:"refill" yaml:"refill"`
}

// Breaker stops all attempts for a while once too many have failed.
type Breaker struct {
	FailureRatio float64  `json:"failure_ratio" yaml:"failure-ratio"`
	Window       Duration `json:"window" yaml:"window"`
	OpenFor      Duration `json:"open_for" yaml:"open-for"`
}

// Pool is a caller's connections to the next service.
type Pool struct {
	Size  int      `json:"size" yaml:"size"`
	Idle  Duration `json:"idle" yaml:"idle"`
	Reuse bool     `json:"reuse" yaml:"reuse"`
	Warm  int      `json:"warm" yaml:"warm"`
}

// RetryOn lists the failures that a caller repeats.
type RetryOn []Failure

// Failure is one of the constants below, or a status such as "503".
type Failure string

const (
	Transient  Failure = "transient"
	Everything Failure = "everything"
	Unsent     Failure = "unsent"
	TimedOut   Failure = "timeout"
	WasReset   Failure = "reset"
)

// RetryAfter says whether a caller obeys the header of that name.
type RetryAfter string

const (
	Honor  RetryAfter = "honor"
	Ignore RetryAfter = "ignore"
)

// Protocol is a hop's version of HTTP.
type Protocol string

const (
	HTTP1 Protocol = "http1"
	HTTP2 Protocol = "http2"
	HTTP3 Protocol = "http3" // from the client to the gateway only
)

func defaultPolicy(deadline time.Duration) Policy {
	return Policy{
		Attempts:   1,
		Deadline:   Limit(deadline),
		Backoff:    Backoff{Kind: retry.FullJitter, Base: Duration(100 * time.Millisecond), Cap: Duration(800 * time.Millisecond)},
		RetryOn:    RetryOn{Transient},
		RetryAfter: Honor,
		Propagate:  true,
		Pool:       Pool{Size: 100, Idle: Duration(30 * time.Second), Reuse: true},
		Protocol:   HTTP1,
	}
}
