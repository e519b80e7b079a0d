package loadgen

import (
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/retry"
)

func TestTheSpotlightFallsWhereTheLanesDiffer(t *testing.T) {
	confirmed := func(attempts, orders int, latency time.Duration) Intent {
		intent := Intent{Attempts: attempts, Orders: orders, Latency: latency, inLedger: true, span: new(trace.SpanContext)}
		intent.Belief, intent.Stop = report.Confirmed, retry.StopConfirmed
		return intent
	}
	plain, retried := confirmed(1, 1, 0), confirmed(2, 1, 0)
	for what, lanes := range map[string][][]Intent{
		"a duplicate beside its remedy":     {{plain, confirmed(2, 2, 0), retried}, {plain, retried, retried}},
		"the shorter of two such":           {{confirmed(5, 2, 0), confirmed(2, 2, 0)}, {retried, retried}},
		"a long wait, if all ends the same": {{retried, confirmed(9, 1, 6*time.Second)}, {retried, retried}},
	} {
		if got := (&Result{Report: &report.Report{Lanes: make([]report.Lane, 2)}, Intents: lanes}).Spotlight(func(*Intent) bool { return true }); got != 2 {
			t.Errorf("chose intent %d, and not %s", got, what)
		}
	}

	outage := lane.NewFault(shop.Orders, fault.Reset)
	outage.Until = lane.Limit(time.Second)
	figures := report.Lane{Intents: 2, Timeline: []report.Second{{Intents: 1}, {Second: 3, Intents: 1}}}
	figures.Settings.Faults = []lane.Fault{outage}
	during, after := confirmed(2, 2, 0), confirmed(9, 2, 0)
	during.Number, after.Number = 1, 2
	result := Result{Report: &report.Report{Lanes: []report.Lane{figures}}, Intents: [][]Intent{{during, after}, {retried, plain}}}
	if got := result.Spotlight(func(*Intent) bool { return true }); got != 2 {
		t.Errorf("chose intent %d, and not the harm that outlasted the fault", got)
	}
}
