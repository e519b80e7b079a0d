package server

import (
	"context"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// Later runs a handler for the request in the background, with no caller to wait for it. A crash
// ends it, and the end of the round waits for it as for any request. Only r's handler may call Later.
func (r *Request) Later(handle func(context.Context, *Request) shop.Answer) *shop.Problem {
	later := &Request{
		HTTP: r.HTTP, Body: r.Body, Claims: r.Claims, Path: r.Path, Tally: r.Tally, CrashAt: r.CrashAt,
		round: r.round, faults: r.faults, crash: r.crash,
	}
	later.work, later.cancel = context.WithCancelCause(context.WithoutCancel(r.work))
	if !r.round.barrier.adopt(r, later) {
		later.cancel(nil)
		r.Tally.Unserved()
		return tooMany("accepted requests")
	}
	ctx, span := tracing.Child(later.work, tracing.Background)
	later.span = span
	go func() {
		defer r.round.barrier.leave(later)
		defer later.cancel(nil)
		defer span.End()
		if answer := handle(ctx, later); !answer.OK() {
			later.countIfUnfinished()
			later.noteFailure(span, answer)
		}
	}()
	return nil
}

// noteFailure puts on the span what no caller will be told.
func (r *Request) noteFailure(span trace.Span, answer shop.Answer) {
	if cause := context.Cause(r.work); cause != nil {
		noteCause(span, cause)
	} else {
		span.SetAttributes(tracing.ProblemCode.String(string(answer.Problem().Code)))
	}
}

// adopt admits work that an admitted request leaves behind, even once the barrier is closed. It
// reports false if the round has too much in flight.
func (b *barrier) adopt(parent, child *Request) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.inFlight) >= maxRequests {
		return false
	}
	b.inFlight[child] = struct{}{}
	if parent.endedBy(Sealed) || parent.endedBy(Crashed) {
		child.cancel(context.Cause(parent.work))
	}
	return true
}
