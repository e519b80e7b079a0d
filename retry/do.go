package retry

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/phase"
)

const scopeName = "github.com/retrylab/retrylab/retry"

// Do calls send until an attempt confirms or the policy says to stop. Attempts
// are numbered from 1 and run one after another on the caller's goroutine. Their
// context ends when Do returns, so send must finish its work, such as reading a body.
//
// Under a policy with HedgeAfter they overlap, each on a goroutine of its own. So
// set it only if send is safe to run twice at once, and its effect safe to repeat.
// Do cancels the attempts that lose, and returns once they have.
//
// No wait is shorter than the backoff or the outcome's RetryAfter, and a backoff
// with jitter is added to RetryAfter. Each wait makes a span named backoff under
// the span in ctx. If a wait would use up the deadline, Do stops without waiting.
//
// A context whose cause is [context.DeadlineExceeded] has met its deadline. Any
// other cause means that the caller has left.
func Do(ctx context.Context, policy Policy, send func(ctx context.Context, attempt int) Outcome) Result {
	if policy.Deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = phase.WithDeadline(ctx, policy.Deadline)
		defer cancel()
	} else if policy.HedgeAfter > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
	}
	call := NewCall(&policy)
	result, _ := call.do(ctx, send)
	return result
}

type sendFunc func(ctx context.Context, attempt int) Outcome

// do also returns the outcome that ended the call.
func (c *Call) do(ctx context.Context, send sendFunc) (Result, Outcome) {
	stop, last := c.loop(ctx, send)
	result := Result{Stop: stop, Attempts: c.attempts, Hedges: c.hedges, Doubt: c.doubt}
	if stop == StopConfirmed {
		return result, last
	}
	err, cause := last.Err, context.Cause(ctx)
	if err == nil && stop == StopBreaker {
		err = ErrBreakerOpen
	}
	result.Err = &Error{Stop: stop, Attempts: c.attempts, Doubt: c.doubt, Err: cmp.Or(err, cause, context.DeadlineExceeded), cause: cause}
	return result, last
}

// loop plays the call in real time.
func (c *Call) loop(ctx context.Context, send sendFunc) (Stop, Outcome) {
	if err := c.policy.Backoff.Validate(); err != nil {
		return StopNotRetryable, Outcome{Err: err}
	}
	var last Outcome
	for {
		attempt, stop := c.Begin(momentOf(ctx))
		if stop != "" {
			return stop, last
		}
		last.discard()
		var next Decision
		if c.policy.HedgeAfter > 0 {
			last, next = c.race(ctx, attempt, send)
		} else {
			last = send(ctx, attempt.Number)
			next = c.Next(attempt, last, momentOf(ctx), c.random(last))
		}
		sleep(ctx, next)
		if last.Err != nil && last.Reconcile != nil && !ended(ctx) && last.Reconcile(ctx) {
			c.Release()
			return StopConfirmed, last
		}
		if next.Stop != "" {
			return next.Stop, last
		}
	}
}

func (c *Call) random(last Outcome) float64 {
	switch {
	case !last.Retryable || c.attempts >= c.policy.Attempts || c.running > 1:
		return 0 // no wait follows
	case c.policy.Rand != nil:
		return c.policy.Rand(c.attempts)
	default:
		return rand.Float64()
	}
}

func sleep(ctx context.Context, next Decision) {
	if next.Wait <= 0 {
		return
	}
	_, span := trace.SpanFromContext(ctx).TracerProvider().Tracer(scopeName).Start(ctx, "backoff")
	defer span.End()
	span.SetAttributes(
		attribute.Int64("backoff.wait_ms", next.Wait.Milliseconds()),
		attribute.Bool("backoff.retry_after", next.RetryAfter))
	select {
	case <-time.After(next.Wait):
	case <-ctx.Done():
	}
}

func momentOf(ctx context.Context) Moment {
	now := Moment{Left: NoDeadline}
	if deadline, ok := ctx.Deadline(); ok {
		now.Left = time.Until(deadline)
	}
	if now.Left <= 0 && ctx.Done() != nil {
		<-ctx.Done() // the cause is known only once the context's timer has run
	}
	if cause := context.Cause(ctx); errors.Is(cause, context.DeadlineExceeded) {
		now.Left = 0
	} else {
		now.Canceled = cause != nil
	}
	return now
}

func ended(ctx context.Context) bool {
	now := momentOf(ctx)
	return now.Canceled || now.Left <= 0
}
