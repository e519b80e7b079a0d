package tracing

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
)

// Events on a store's span.
const (
	KeyLookup    = "key.lookup"
	KeyCommit    = "key.commit"
	OrderCommit  = "order.commit"
	ChargeCommit = "charge.commit"
)

const (
	Key   attribute.Key = "idempotency.key"
	Found attribute.Key = "found" // of a KeyLookup
)

// SetKey puts a request's idempotency key on a span, if it has a valid one.
func SetKey(span trace.Span, header http.Header) {
	if !span.IsRecording() {
		return
	}
	if key, problem := shop.ParseKey(header); problem == nil {
		span.SetAttributes(Key.String(key))
	}
}

// Lookup is a store's search for a key. A transaction may be run again, so it only keeps the
// result, and its caller records that once.
type Lookup struct {
	At    time.Time
	Found bool
}

// LookedUp is a lookup that has just been made.
func LookedUp(found bool) Lookup { return Lookup{time.Now(), found} }

// Record adds the lookup, if it was made, to the span in ctx.
func (l Lookup) Record(ctx context.Context) {
	if span := trace.SpanFromContext(ctx); span.IsRecording() && !l.At.IsZero() {
		span.AddEvent(KeyLookup, trace.WithTimestamp(l.At), trace.WithAttributes(Found.Bool(l.Found)))
	}
}

// Committed adds events to the span in ctx for what one transaction has just made durable. They
// get the same time, which is how a trace tells one transaction from two.
func Committed(ctx context.Context, events ...string) {
	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		now := trace.WithTimestamp(time.Now())
		for _, event := range events {
			span.AddEvent(event, now)
		}
	}
}
