package retry

import (
	"context"
	"errors"
	"time"
)

// ErrOvertaken is the cause with which an attempt is canceled when another has ended the call.
var ErrOvertaken = errors.New("overtaken")

type hedgeKey struct{}

// IsHedge reports whether ctx is that of an attempt which began while an earlier one was running.
func IsHedge(ctx context.Context) bool {
	hedge, _ := ctx.Value(hedgeKey{}).(bool)
	return hedge
}

type endedAttempt struct {
	attempt Attempt
	outcome Outcome
}

// race plays an attempt and its hedges, until one ends the call or all have failed. The contexts
// of those that ended by themselves last as long as ctx, since a body may still be read under them.
func (c *Call) race(ctx context.Context, first Attempt, send sendFunc) (last Outcome, next Decision) {
	ends, running := make(chan endedAttempt), map[int]context.CancelCauseFunc{}
	timer := time.NewTimer(c.policy.HedgeAfter)
	defer timer.Stop()
	begin := func(attempt Attempt) {
		ctx, cancel := context.WithCancelCause(context.WithValue(ctx, hedgeKey{}, len(running) > 0))
		running[attempt.Number] = cancel
		timer.Reset(c.policy.HedgeAfter)
		go func() { ends <- endedAttempt{attempt, send(ctx, attempt.Number)} }()
	}

	begin(first)
	for next.Pending = true; next.Pending; {
		select {
		case <-timer.C:
			if hedge, allowed := c.Hedge(momentOf(ctx)); allowed {
				begin(hedge)
			}
		case end := <-ends:
			delete(running, end.attempt.Number)
			next = c.Next(end.attempt, end.outcome, momentOf(ctx), c.random(end.outcome))
			last = decisive(last, end.outcome)
		}
	}

	for _, cancel := range running {
		cancel(ErrOvertaken)
	}
	for range running {
		end := <-ends
		c.Abandon(end.attempt, end.outcome)
		end.outcome.discard()
	}
	return last, next
}

// decisive keeps the later outcome, unless both are failures and the earlier is why no retry follows.
func decisive(earlier, later Outcome) Outcome {
	if earlier.Err != nil && !earlier.Retryable && later.Err != nil && later.Retryable {
		later.discard()
		if later.Reconcile != nil {
			earlier.Reconcile = later.Reconcile
		}
		return earlier
	}
	earlier.discard()
	return later
}
