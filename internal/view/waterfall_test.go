package view

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/phase"
)

const ms = time.Millisecond

func drawn(duration time.Duration, rows ...traces.Row) string {
	var s screen
	rows = append([]traces.Row{{Name: tracing.PlaceOrder, Service: shop.Loadgen, Duration: duration}}, rows...)
	s.waterfalls([]traces.Shown{{Lane: "lane", Intent: 17, Waterfall: traces.Waterfall{Duration: duration, Rows: rows}}}, intentTitle)
	return s.String()
}

func attempt(n int, outcome shop.Outcome, order string) traces.Row {
	return traces.Row{
		Depth: 1, Service: shop.Loadgen, Name: "POST /orders", Kind: trace.SpanKindClient, Attempt: fmt.Sprintf("17/%d", n),
		Orders: []traces.Effect{{Outcome: outcome, ID: order}},
	}
}

func TestWaterfallMarksTheBlamedPhaseAndWhatEachAttemptDid(t *testing.T) {
	timeout := &traces.Timeout{Phase: phase.Server, Clock: phase.ClockAttempt, Limit: 300 * ms}
	first, second := attempt(1, shop.Created, "O204"), attempt(2, shop.Replayed, "O204")
	first.Timeout, first.Duration = timeout, 300*ms
	second.Status, second.Offset, second.Duration = 200, 400*ms, 200*ms
	output := drawn(600*ms,
		first,
		traces.Row{Depth: 2, Name: "server", Phase: phase.Server, Duration: 300 * ms, Timeout: timeout, AllAcked: true},
		second,
		traces.Row{Depth: 2, Name: "connect", Phase: phase.Connect, Offset: 400 * ms},
		traces.Row{Depth: 1, Name: tracing.Audit, Late: true, Offset: time.Hour, Findings: []report.Finding{report.Orphan}},
	)
	expect(t, output,
		"lane, purchase 17", "300 ms timed out, yet created O204", "200 ms 200, replayed O204",
		"server phase "+strings.Repeat("█", barWidth/2)+" 300 ms ◄ the 300 ms attempt timeout fired",
		"That is not a commit", "audit later ✗ orphan", "!connect")
}

func TestWaterfallSaysThatALostConnectionWasAReusedOne(t *testing.T) {
	lost := attempt(1, shop.Created, "O1")
	lost.ErrorType = "connection_lost"
	connect := traces.Row{Depth: 2, Name: "connect", Phase: phase.Connect}
	expect(t, drawn(time.Second, lost, connect), "connection lost", "!reused")
	connect.Attributes = traces.Attributes{"connection.reused": "true"}
	expect(t, drawn(time.Second, lost, connect), "reused connection lost")
}

func TestARepeatWithNoEffectKeepsItsLineButNotItsInside(t *testing.T) {
	var rows []traces.Row
	for n := 1; n <= 2; n++ {
		refused := attempt(n, "", "")
		refused.Status, refused.Orders = 429, nil
		rows = append(rows, refused)
		for depth := 2; depth <= 4; depth++ {
			rows = append(rows, traces.Row{Depth: depth, Name: fmt.Sprint("inside", n)})
		}
	}
	expect(t, drawn(time.Second, rows...), "inside1", "attempt 2", "429, as before", "!inside2")
}

func TestRetriesAtEveryLayerFoldAndKeepTheirCount(t *testing.T) {
	services := []shop.Service{shop.Loadgen, shop.Gateway, shop.Orders, shop.Payments}
	var rows []traces.Row
	var call func(hop int, path string)
	call = func(hop int, path string) {
		for n := 1; n <= 3 && hop < 3; n++ {
			request := traces.Row{Name: "POST /orders", Status: 503, Attempt: fmt.Sprint(path, n)}
			sent, arrived := request, request
			sent.Depth, sent.Service, sent.Kind = 2*hop+1, services[hop], trace.SpanKindClient
			arrived.Depth, arrived.Service, arrived.Kind = 2*hop+2, services[hop+1], trace.SpanKindServer
			rows = append(rows, sent, arrived)
			call(hop+1, request.Attempt+".")
		}
	}
	call(0, "17/")
	expect(t, drawn(time.Second, rows...), "attempt 1.1.3", "3 calls to payments", "9 calls to payments", "!attempt 2.1")

	for i := range rows {
		rows[i].Orders = []traces.Effect{{Outcome: shop.Replayed, ID: "O1"}}
	}
	expect(t, drawn(time.Second, rows...), "attempt 1.1.1", "2 more requests", "6 calls to payments", "18 calls to payments", "!attempt 2 ")
}

func TestAHundredAttemptsFoldToTheFirstFewAndTheLast(t *testing.T) {
	var rows []traces.Row
	for n := 1; n <= 100; n++ {
		sent := attempt(n, shop.Created, fmt.Sprint("O", n))
		sent.Status = 502 + n%2
		rows = append(rows, sent, traces.Row{Depth: 1, Name: "backoff"})
	}
	output := drawn(time.Second, rows...)
	expect(t, output, "attempt 5 ", "94 more requests", "created O6", "and 91 more", "attempt 100 ", "created O100", "!attempt 6 ")
	if lines := strings.Count(output, "\n"); lines > comfortableRows {
		t.Errorf("%d lines:\n%s", lines, output)
	}
}

func TestATraceThatIsNotWholeSaysSo(t *testing.T) {
	expect(t, printed(false, twoLanes(), traces.Shown{Waterfall: traces.Waterfall{Cut: 3}}), "3 spans were not kept")
	expect(t, printed(false, twoLanes(), traces.Shown{Waterfall: traces.Waterfall{Incomplete: true}}), "spans of this trace are missing")
}
