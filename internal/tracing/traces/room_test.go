package traces

import (
	"crypto/rand"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/tracing"
)

func TestARoomsTracesAndTheRestCannotEvictEachOther(t *testing.T) {
	store := NewStore(Options{MaxSpans: 10})
	fill := func(count int, newID func() trace.TraceID) (first, last trace.TraceID) {
		batch := ptrace.NewTraces()
		all := batch.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
		for range count {
			span := all.AppendEmpty()
			span.SetTraceID(pcommon.TraceID(newID()))
			span.SetSpanID(pcommon.SpanID{1})
		}
		store.add(batch)
		return trace.TraceID(all.At(0).TraceID()), trace.TraceID(all.At(count - 1).TraceID())
	}
	ordinary := func() (id trace.TraceID) { rand.Read(id[:]); return id }
	presenters, _ := fill(1, ordinary)
	oldest, guests := fill(maxGuestSpans, func() trace.TraceID { return tracing.RoomTrace().TraceID() })
	if !store.Has(presenters) || store.Has(oldest) {
		t.Errorf("after a flood of the room's: the presenter's %v, the room's oldest %v", store.Has(presenters), store.Has(oldest))
	}
	if fill(100, ordinary); !store.Has(guests) || store.Has(presenters) {
		t.Errorf("after a flood of the presenter's: the room's %v, the presenter's oldest %v", store.Has(guests), store.Has(presenters))
	}
}
