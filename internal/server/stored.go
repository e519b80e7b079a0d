package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// Stored is what a store made of a keyed request. Its outcome is empty if nothing was committed.
type Stored struct {
	Outcome shop.Outcome
	ID      attribute.KeyValue
	Origin  trace.SpanContext // the span that created what was replayed
}

// Store runs a store's work under a span that is named for what came of it, "create order" or
// "replay order" if noun is "order", and counts the outcome. store is given that span, to save for replays to link to.
func (r *Request) Store(ctx context.Context, noun string, store func(context.Context, trace.SpanContext) (Stored, error)) error {
	server := trace.SpanFromContext(ctx)
	ctx, span := tracing.Child(ctx, "store "+noun)
	defer span.End()
	tracing.SetKey(span, r.HTTP.Header)
	var origin trace.SpanContext
	if span.IsRecording() {
		origin = span.SpanContext()
	}
	stored, err := store(ctx, origin)
	if errors.Is(err, fault.ErrHalted) { // another request's crash is about to end this request too
		<-ctx.Done()
		err = context.Cause(ctx)
	}
	if _, givenUp := GivenUp(err); givenUp {
		span.SetName("abandon " + noun)
		noteCause(span, err)
	} else if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	if stored.Outcome == "" {
		return err
	}
	r.Tally.Stored(stored.Outcome)
	server.SetAttributes(tracing.Outcome.String(string(stored.Outcome)))
	span.SetAttributes(stored.ID)
	switch stored.Outcome {
	case shop.Created:
		span.SetName("create " + noun)
	case shop.Replayed:
		span.SetName("replay " + noun)
	case shop.Refused:
		span.SetName("refuse " + noun)
	}
	if stored.Outcome != shop.Created && stored.Origin.IsValid() {
		span.AddLink(trace.Link{SpanContext: stored.Origin})
	}
	return err
}

// Failure is the answer to an error from a store. The cause goes to the log, not to the caller.
func (p Process) Failure(err error) shop.Answer {
	if answer, givenUp := GivenUp(err); givenUp {
		return answer
	}
	p.Log.Error("the database failed", "err", err)
	return shop.Internal.Problem("the database failed; repeat the request with the same key").Answer()
}

// Found is the answer to a read from a store.
func Found[T any](ctx context.Context, p Process, value T, err error) shop.Answer {
	if err == nil {
		return shop.JSON(http.StatusOK, value)
	}
	return p.Failure(cmp.Or(context.Cause(ctx), err))
}
