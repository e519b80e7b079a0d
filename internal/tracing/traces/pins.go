package traces

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"go.opentelemetry.io/otel/trace"
)

// Pins keep some traces in a store after newer ones would have evicted them. Each set of pins has
// its own limit, so that one use cannot take another's traces away.
type Pins struct {
	store    *Store
	maxSpans int
	traces   *simplelru.LRU[trace.TraceID, *storedTrace] // guarded by the store's lock
}

// NewPins makes a set that lasts as long as the store.
func (s *Store) NewPins(maxSpans int) *Pins {
	traces, _ := simplelru.NewLRU[trace.TraceID, *storedTrace](max(maxSpans, 1), nil) // fails only for a size below 1
	p := &Pins{store: s, maxSpans: maxSpans, traces: traces}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pins = append(s.pins, p)
	return p
}

// Pin keeps those of the traces that the store has. Beyond its limit, the set lets go of the
// traces that were pinned longest ago.
func (p *Pins) Pin(ids ...trace.TraceID) {
	p.store.mu.Lock()
	defer p.store.mu.Unlock()
	for _, id := range ids {
		if t := p.store.lookUp(id); t != nil {
			p.traces.Add(id, t)
		}
	}
	size := 0
	for _, t := range p.traces.Values() { // counted afresh, since a trace may have grown
		size += t.size
	}
	for size > p.maxSpans && p.traces.Len() > 1 {
		_, oldest, _ := p.traces.RemoveOldest()
		size -= oldest.size
	}
}

// lookUp returns nil for a trace that is neither recent nor pinned. The caller holds mu.
func (s *Store) lookUp(id trace.TraceID) *storedTrace {
	for _, p := range s.pins {
		if t, found := p.traces.Peek(id); found {
			return t
		}
	}
	t, _ := s.partitionOf(id).traces.Peek(id)
	return t
}
