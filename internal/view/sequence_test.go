package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/phase"
)

// exchange is a guest's attempt: its arrival at the gateway, the gateway's attempt, and that one's
// arrival at orders. With status 0 the guest hangs up.
func exchange(n int, key string, from, took time.Duration, status int) []traces.Row {
	row := traces.Row{
		Name: shop.PlaceOrder, Offset: from, Duration: took, Status: status,
		Attempt: fmt.Sprintf("1/%d.1", n), Attributes: traces.Attributes{tracing.Key: key},
	}
	if status == 0 {
		row.Cancel = "caller-left"
	}
	rows := []traces.Row{row, row, row}
	rows[0].Service, rows[0].Kind, rows[0].Duration = shop.Gateway, trace.SpanKindServer, took+ms
	rows[1].Service, rows[1].Kind, rows[1].Depth = shop.Gateway, trace.SpanKindClient, 1
	rows[2].Service, rows[2].Kind, rows[2].Depth = shop.Orders, trace.SpanKindServer, 2
	return rows
}

func commit(key string, at time.Duration) []traces.Row {
	return []traces.Row{{
		Name: tracing.CreateOrder, Service: shop.Orders, Depth: 3, Offset: at, Duration: ms, Attributes: traces.Attributes{tracing.Key: key},
		Orders: []traces.Effect{{Outcome: shop.Created, ID: "O1"}},
		Events: []traces.Event{{Name: tracing.OrderCommit}, {Name: tracing.KeyCommit}},
	}}
}

func wantSteps(t *testing.T, s Sequence, want string) {
	t.Helper()
	var steps []string
	for _, step := range s.Steps {
		words := strings.TrimSpace(step.Label + " " + step.Key)
		if step.Lost {
			words += " ✗"
		}
		steps = append(steps, words)
	}
	if got := strings.Join(steps, "; "); got != want {
		t.Errorf("the steps are\n%s, want\n%s", got, want)
	}
}

func sequenceOf(rows ...[]traces.Row) Sequence {
	return NewSequence(traces.Waterfall{Rows: slices.Concat(rows...)})
}

func TestAReplyIsLostOnlyIfTheSpansShowThatThereWasOne(t *testing.T) {
	silent := exchange(1, "a", 0, time.Second, 0)
	wantSteps(t, sequenceOf(silent), "#1 order K1")
	wantSteps(t, sequenceOf(silent, commit("a", ms)), "#1 order K1; commit O1 + K1; reply lost ✗")
	wantSteps(t, sequenceOf(silent, commit("a", 2*time.Second)), "#1 order K1; commit O1 + K1; reply too late ✗")
	silent[2].Fault = fault.DropRequest
	wantSteps(t, sequenceOf(silent), "#1 order K1 ✗")
}

func TestAReplyThatWasSentIsNotCalledLostWhenItsCallerLeaves(t *testing.T) {
	left := exchange(1, "a", 0, time.Second, 0)
	left[2].Status, left[2].Cancel, left[2].Duration = 201, "", 3*ms
	wantSteps(t, sequenceOf(left, commit("a", ms)), "#1 order K1; commit O1 + K1; reply not read ✗")
}

func TestARequestThatWasNeverSentHasNoArrow(t *testing.T) {
	timeout := &traces.Timeout{Phase: phase.PoolWait, Clock: phase.ClockPhase, Limit: 300 * ms}
	s := sequenceOf([]traces.Row{
		{Name: shop.PlaceOrder, Service: shop.Loadgen, Kind: trace.SpanKindClient, Duration: 300 * ms, Timeout: timeout},
		{Name: "pool-wait", Phase: phase.PoolWait, Service: shop.Loadgen, Depth: 1, Duration: 300 * ms, Timeout: timeout},
	})
	wantSteps(t, s, "pool wait 300 ms; timeout after 300 ms")
	expect(t, s.Steps[1].Sentence, "never sent")
}

func TestTracesThatFollowOneAnotherShareTheNamesOfKeys(t *testing.T) {
	var waterfalls []traces.Waterfall
	for i, key := range []string{"a", "b", "a"} {
		waterfalls = append(waterfalls, traces.Waterfall{Start: time.Unix(int64(i), 0), Rows: exchange(i+1, key, 0, ms, 503)})
	}
	wantSteps(t, NewSequence(waterfalls...), "#1 order K1; 503; #2 order K2; 503; #3 order K1; 503")
}

func TestStepsOfOverlappingAttemptsSayWhoseTheyAre(t *testing.T) {
	s := sequenceOf(exchange(1, "a", 0, time.Second, 201), exchange(2, "a", 300*ms, 10*ms, 409))
	wantSteps(t, s, "#1 order K1; #2 order K1; #2 409; #1 201")
	if busy := s.Steps[2].Busy; len(busy) != 4 {
		t.Errorf("while both are open, the busy services are %v", busy)
	}
}

func TestRepeatsAreFoldedButNeverOneThatCreatedAnOrder(t *testing.T) {
	var rows []traces.Row
	for n := range 20 {
		from := time.Duration(n) * time.Second
		if rows = append(rows, exchange(n+1, "a", from, 5*ms, 503)...); n == 10 {
			rows[len(rows)-3].Orders = commit("a", 0)[0].Orders
			rows = append(rows, commit("a", from+ms)...)
		}
	}
	wantSteps(t, sequenceOf(rows), "#1 order K1; 503; 9 more fail alike; #11 order K1; commit O1 + K1; 503; 9 more fail alike")
}

func TestCanceledHedgesAreNotFoldedAsFailures(t *testing.T) {
	hedge := traces.Row{Name: shop.PlaceOrder, Service: shop.Loadgen, Kind: trace.SpanKindClient, Duration: ms, Cancel: "overtaken"}
	wantSteps(t, sequenceOf([]traces.Row{hedge, hedge}), "canceled; canceled")
}

func TestALongSequenceOfHostileSpansStaysShortAndHarmless(t *testing.T) {
	var rows []traces.Row
	for n := range 200 {
		one := exchange(n+1, "a", time.Duration(n)*time.Second, ms, 400+n%2)
		one[0].Problem = shop.Code("\x1b[2J\n" + strings.Repeat("界", 200))
		rows = append(rows, one...)
	}
	var s screen
	s.sequences([]traces.Shown{{Waterfall: traces.Waterfall{Rows: rows}}})
	lines := strings.Split(s.String(), "\n")
	if len(lines) > maxSteps+10 || slices.ContainsFunc(lines, func(l string) bool { return text.StringWidth(l) > Width }) {
		t.Error(s.String())
	}
	expect(t, s.String(), "more steps", "!\x1b")
}
