package mystery

import (
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/scenarios"
)

func TestATraceThatAStallMadeLookLikeAnotherFaultIsNotFair(t *testing.T) {
	suspect := func(kind string) int {
		return slices.IndexFunc(Suspects(), func(s Suspect) bool { return strings.Contains(s.keys, kind) })
	}
	timedOut := traces.Row{Kind: trace.SpanKindClient, Service: shop.Loadgen, Timeout: &traces.Timeout{Phase: phase.Server}}
	atOrders := traces.Row{Depth: 1, Kind: trace.SpanKindServer, Service: shop.Orders}
	retried := traces.Summary{Belief: report.Confirmed, Attempts: 2}
	for name, c := range map[string]struct {
		waterfall traces.Waterfall
		answer    int
		fair      bool
	}{
		"the answer's clue":    {traces.Waterfall{Rows: []traces.Row{timedOut, atOrders}}, suspect("drop-request"), true},
		"another's clue":       {traces.Waterfall{Rows: []traces.Row{timedOut, atOrders}}, suspect("drop-response"), false},
		"a retry with no clue": {traces.Waterfall{Rows: []traces.Row{timedOut}}, suspect("drop-request"), false},
		"a missing span":       {traces.Waterfall{Rows: []traces.Row{timedOut, atOrders}, Incomplete: true}, suspect("drop-request"), false},
	} {
		if _, fair := examine(retried, c.waterfall, c.answer); fair != c.fair {
			t.Errorf("%s: fair is %v", name, fair)
		}
	}
}

func TestEachSuspectLeadsToALesson(t *testing.T) {
	for _, suspect := range Suspects() {
		if !slices.Contains(scenarios.Names(), suspect.Lesson) {
			t.Errorf("there is no lesson %s", suspect.Lesson)
		}
	}
}
