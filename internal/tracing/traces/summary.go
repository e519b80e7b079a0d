package traces

import (
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/phase"
)

// Summary is what a search knows of the trace of one intent.
type Summary struct {
	TraceID        trace.TraceID
	Scenario, Lane string
	Round, Intent  int
	Start          time.Time
	Duration       time.Duration
	// Attempts are the client's.
	Attempts int
	Belief   report.Belief
	Findings []report.Finding
	// Replayed means that the order service replayed an order, whether or not the client heard of it.
	Replayed bool
	// Timeouts has each phase in which a limit fired, on any hop.
	Timeouts []phase.Phase
	// Spans counts those of each of Services.
	Spans [4]int

	ended bool // the root has arrived
}

// Services lists those that Summary.Spans counts, in the order in which a request reaches them.
func Services() [4]shop.Service {
	return [4]shop.Service{shop.Loadgen, shop.Gateway, shop.Orders, shop.Payments}
}

// Summaries lists the intents that have ended and whose traces are kept, the latest first.
// A room's guests have none.
func (s *Store) Summaries() []Summary {
	all := slices.Collect(maps.Values(s.ended()))
	slices.SortFunc(all, func(a, b Summary) int { return b.Start.Compare(a.Start) })
	return all
}

// Summary reports false for a trace that is not kept, or is not that of an intent which has ended.
func (s *Store) Summary(id trace.TraceID) (Summary, bool) {
	t, _ := s.find(id)
	t.summary.TraceID = id
	return t.summary, t.summary.ended
}

func (s *Store) ended() map[trace.TraceID]Summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := s.lanes.traces.Keys()
	for _, p := range s.pins {
		ids = append(ids, p.traces.Keys()...)
	}
	kept := map[trace.TraceID]Summary{}
	for _, id := range ids {
		if summary := s.lookUp(id).summary; summary.ended {
			kept[id] = summary
		}
	}
	return kept
}

// add only appends to the summary's lists, so a copy stays valid.
func (s *Summary) add(span receivedSpan) {
	services, phases := Services(), phase.Phases()
	if i := slices.Index(services[:], span.service); i >= 0 {
		s.Spans[i]++
	}
	switch name := span.Name(); {
	case name == tracing.PlaceOrder:
		s.ended = true
		s.Scenario, s.Lane, s.Belief = span.text(tracing.Scenario), span.text(tracing.Lane), report.Belief(span.text(tracing.Belief))
		s.Round, s.Intent = span.number(tracing.Round), span.number(tracing.Intent)
		s.Start = timeOf(span.StartTimestamp())
		s.Duration = max(timeOf(span.EndTimestamp()).Sub(s.Start), 0)
	case name == tracing.Audit:
		s.Findings = append(s.Findings, report.Finding(span.text(tracing.Finding)))
	case name == tracing.ReplayOrder:
		s.Replayed = true
	case span.Kind() == ptrace.SpanKindClient:
		if span.service == shop.Loadgen && name == shop.PlaceOrder {
			s.Attempts++
		}
		if blamed := phase.Phase(span.text("timeout.phase")); slices.Contains(phases[:], blamed) && !slices.Contains(s.Timeouts, blamed) {
			s.Timeouts = append(s.Timeouts, blamed)
		}
	}
}

func (s receivedSpan) text(key attribute.Key) string {
	if value, found := s.Attributes().Get(string(key)); found {
		return textOf(value)
	}
	return ""
}

func (s receivedSpan) number(key attribute.Key) int {
	if value, found := s.Attributes().Get(string(key)); found {
		return int(value.Int())
	}
	return 0
}
