// Package traces receives spans over OTLP, keeps the latest traces, and lays one out as a waterfall.
package traces

import (
	"cmp"
	"slices"
	"sync"
	"unique"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/tracing/spans"
)

const (
	// DefaultMaxSpans takes about 30 MiB.
	DefaultMaxSpans = 100_000
	// MaxTraceSpans is the most that one trace keeps, beside its root and its audit.
	MaxTraceSpans = 4096

	// guestSpans is kept for a room of guests, beside MaxSpans.
	guestSpans = 50_000
	chunkBytes = 32 << 10
	// spanBytes is the room that a span is allowed on average. A larger one counts as several.
	spanBytes = 512
	// outlineSpans is the room that a full trace has left for its root and its audit, which come last.
	outlineSpans = 8
	// rememberedTraces is how many evicted traces are known by id, to turn their late spans away.
	rememberedTraces = 16_384
)

// Options configure a Store.
type Options struct {
	// MaxSpans bounds the store; 0 means DefaultMaxSpans.
	MaxSpans int
	// Tee, if set, gets every span but repeats of those held, whether or not there is room for it.
	// It may be called from several goroutines at once.
	Tee func(ptrace.Traces)
}

// Store keeps the latest traces, and evicts the oldest whole. It is safe for concurrent use.
// Spans stay encoded, since few are ever looked at.
type Store struct {
	tee func(ptrace.Traces)

	mu sync.Mutex
	// The traces of a room of guests are kept apart, so that they and the rest cannot evict each other.
	lanes, guests shelf
}

type shelf struct {
	held       *simplelru.LRU[trace.TraceID, *heldTrace] // only peeked at, so the order is that of arrival
	evicted    *simplelru.LRU[trace.TraceID, struct{}]
	room, used int
	// chunk is being filled with spans. Traces leave in order, so chunks are freed in order too.
	chunk []byte
}

type heldTrace struct {
	spans []heldSpan
	used  int
	cut   int
	// played means that it has more than an audit, which may come long after the rest was evicted.
	played bool
}

type heldSpan struct {
	id      trace.SpanID
	service unique.Handle[string]
	encoded []byte
}

// NewStore makes an empty store.
func NewStore(options Options) *Store {
	return &Store{tee: options.Tee, lanes: newShelf(cmp.Or(max(options.MaxSpans, 0), DefaultMaxSpans)), guests: newShelf(guestSpans)}
}

func newShelf(room int) shelf {
	// Both fail only for a size below 1.
	held, _ := simplelru.NewLRU[trace.TraceID, *heldTrace](room+1, nil)
	evicted, _ := simplelru.NewLRU[trace.TraceID, struct{}](rememberedTraces, nil)
	return shelf{room: room, held: held, evicted: evicted}
}

// AddEncoded takes an OTLP export request in protobuf, and does not keep the slice.
func (s *Store) AddEncoded(request []byte) error {
	spans, err := split(request)
	if err != nil {
		return err
	}
	if s.tee == nil {
		s.keep(spans)
		return nil
	}
	decoded, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(request)
	if err != nil {
		return err
	}
	s.keep(spans)
	if removeRepeats(decoded, spans); decoded.SpanCount() > 0 {
		s.tee(decoded)
	}
	return nil
}

// keep stores the spans that it has room for, and marks the repeats. It keeps no stray:
// whoever reaches the gateway could use them to crowd out other traces, or to write into them.
func (s *Store) keep(batch []wireSpan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range batch {
		if span := &batch[i]; !span.stray {
			s.shelfOf(span.trace).keep(span)
		}
	}
}

func (s *Store) shelfOf(id trace.TraceID) *shelf {
	if spans.InRoom(id) {
		return &s.guests
	}
	return &s.lanes
}

func (s *shelf) keep(span *wireSpan) {
	t, found := s.held.Peek(span.trace)
	if !found {
		if s.evicted.Contains(span.trace) {
			return
		}
		t = &heldTrace{used: 1} // so that a trace with no span that fits is evicted too
		s.held.Add(span.trace, t)
		s.used++
	}
	span.repeat = slices.ContainsFunc(t.spans, func(h heldSpan) bool { return h.id == span.id })
	if !span.repeat {
		s.add(t, span)
	}
	for s.used > s.room && s.held.Len() > 1 {
		id, oldest, _ := s.held.RemoveOldest()
		s.evicted.Add(id, struct{}{})
		s.used -= oldest.used
	}
}

func (s *shelf) add(t *heldTrace, span *wireSpan) {
	room := min(MaxTraceSpans, s.room)
	if span.outline {
		room += outlineSpans
	}
	size := 1 + len(span.encoded)/spanBytes
	if t.used-1+size > room {
		t.cut++
		return
	}
	t.spans = append(t.spans, heldSpan{span.id, span.service, s.copyOf(span.encoded)})
	t.used += size
	s.used += size
	t.played = t.played || !span.audit
}

// copyOf packs spans together, so that the collector has few objects to mark.
func (s *shelf) copyOf(encoded []byte) []byte {
	if len(encoded) > cap(s.chunk)-len(s.chunk) {
		s.chunk = make([]byte, 0, max(chunkBytes, len(encoded)))
	}
	s.chunk = append(s.chunk, encoded...)
	return s.chunk[len(s.chunk)-len(encoded):]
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
func (s *Store) find(id trace.TraceID) (heldTrace, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, found := s.shelfOf(id).held.Peek(id)
	if !found {
		return heldTrace{}, false
	}
	return *t, t.played
}

// removeRepeats relies on spans being in the order of the request.
func removeRepeats(decoded ptrace.Traces, spans []wireSpan) {
	decoded.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool {
		resource.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool {
			scope.Spans().RemoveIf(func(ptrace.Span) bool {
				if len(spans) == 0 {
					return false
				}
				repeat := spans[0].repeat
				spans = spans[1:]
				return repeat
			})
			return scope.Spans().Len() == 0
		})
		return resource.ScopeSpans().Len() == 0
	})
}
