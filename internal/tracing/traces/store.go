// Package traces receives spans over OTLP, keeps the latest traces, and lays one out as a waterfall.
package traces

import (
	"cmp"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/tracing"
)

const (
	// DefaultMaxSpans is about 7,000 intents with no retry.
	DefaultMaxSpans = 100_000
	// MaxTraceSpans is the most that one trace keeps, beside its root and its audit.
	MaxTraceSpans = 4096

	// maxGuestSpans is kept for a room of guests, beside MaxSpans.
	maxGuestSpans = 50_000
	// reservedSpans is the space that a full trace has left for its root and its audit, which come last.
	reservedSpans = 8
	// rememberedTraces is how many evicted traces are known by id, to turn their late spans away.
	rememberedTraces = 16_384
)

// Options configure a Store.
type Options struct {
	// MaxSpans bounds the store; 0 means DefaultMaxSpans.
	MaxSpans int
	// Tee, if set, gets every span but repeats of those stored, whether or not there is space for it.
	// It may be called from several goroutines at once, and must not change the spans.
	Tee func(ptrace.Traces)
}

// Store keeps the latest traces, and evicts the oldest whole. It is safe for concurrent use.
type Store struct {
	tee      func(ptrace.Traces)
	decoding sync.Mutex

	mu sync.Mutex
	// The traces of a room of guests are kept apart, so that they and the rest cannot evict each other.
	lanes, guests partition
	pins          []*Pins
}

type partition struct {
	traces         *simplelru.LRU[trace.TraceID, *storedTrace] // only peeked at, so the order is that of arrival
	evicted        *simplelru.LRU[trace.TraceID, struct{}]
	capacity, size int
	encoder        encoder
}

type storedTrace struct {
	spans   []encodedSpan
	summary Summary
	size    int
	cut     int
	// drawable means that it has more than an audit, which may come long after the rest was evicted.
	drawable bool
}

// NewStore makes an empty store.
func NewStore(options Options) *Store {
	capacity := cmp.Or(max(options.MaxSpans, 0), DefaultMaxSpans)
	return &Store{tee: options.Tee, lanes: newPartition(capacity), guests: newPartition(maxGuestSpans)}
}

func newPartition(capacity int) partition {
	// Both fail only for a size below 1.
	traces, _ := simplelru.NewLRU[trace.TraceID, *storedTrace](capacity+1, nil)
	evicted, _ := simplelru.NewLRU[trace.TraceID, struct{}](rememberedTraces, nil)
	return partition{capacity: capacity, traces: traces, evicted: evicted, encoder: newEncoder()}
}

// Add stores the spans of an export request, which the caller must not use again.
// After an error it has stored none.
func (s *Store) Add(request ptrace.Traces) error {
	if err := checkIDs(request); err != nil {
		return err
	}
	s.addAndRemoveRepeats(request)
	if s.tee != nil && request.SpanCount() > 0 {
		s.tee(request)
	}
	return nil
}

// addAndRemoveRepeats stores the spans, and takes those that were stored before out of the request.
// It does not store a gateway's span that has no lane: whoever reaches the gateway could use such
// spans to evict other traces, or to write into them.
func (s *Store) addAndRemoveRepeats(request ptrace.Traces) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool {
		service := serviceOf(resource.Resource())
		resource.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool {
			scope.Spans().RemoveIf(func(received ptrace.Span) bool {
				span, id := receivedSpan{received, service}, trace.TraceID(received.TraceID())
				return !span.lacksLane() && s.partitionOf(id).add(id, span)
			})
			return scope.Spans().Len() == 0
		})
		return resource.ScopeSpans().Len() == 0
	})
}

func (s *Store) partitionOf(id trace.TraceID) *partition {
	if tracing.InRoom(id) {
		return &s.guests
	}
	return &s.lanes
}

func (p *partition) add(id trace.TraceID, span receivedSpan) (repeat bool) {
	t, found := p.traces.Peek(id)
	if !found {
		if p.evicted.Contains(id) {
			return false
		}
		t = &storedTrace{summary: Summary{TraceID: id}}
		p.traces.Add(id, t)
		p.size++ // so that a trace with no span that fits is evicted too
	}
	if slices.ContainsFunc(t.spans, func(s encodedSpan) bool { return s.id == span.SpanID() }) {
		return true
	}
	p.size += t.add(span, p.encoder, min(MaxTraceSpans, p.capacity))
	for p.size > p.capacity && p.traces.Len() > 1 {
		id, oldest, _ := p.traces.RemoveOldest()
		p.evicted.Add(id, struct{}{})
		p.size -= 1 + oldest.size
	}
	return false
}

func (t *storedTrace) add(span receivedSpan, encoder encoder, capacity int) (added int) {
	if span.Name() == tracing.PlaceOrder || span.Name() == tracing.Audit {
		capacity += reservedSpans
	}
	size := span.size()
	if t.size+size > capacity {
		t.cut++
		return 0
	}
	t.spans = append(t.spans, encoder.encode(span))
	t.summary.add(span)
	t.size += size
	t.drawable = t.drawable || span.Name() != tracing.Audit
	return size
}

// Has reports whether the store can draw the trace. An evicted one never comes back.
func (s *Store) Has(id trace.TraceID) bool {
	_, found := s.find(id)
	return found
}

// Waterfall lays out the spans of a trace that have arrived so far.
func (s *Store) Waterfall(id trace.TraceID) (Waterfall, bool) {
	t, found := s.find(id)
	if !found {
		return Waterfall{}, false
	}
	return layOut(id, t), true
}

// find returns a copy, which stays valid because spans are only ever appended.
func (s *Store) find(id trace.TraceID) (storedTrace, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.lookUp(id)
	if t == nil {
		return storedTrace{}, false
	}
	return *t, t.drawable
}
