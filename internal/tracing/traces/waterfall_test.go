package traces

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

const (
	post   = "POST /orders"
	client = ptrace.SpanKindClient
	server = ptrace.SpanKindServer
	inner  = ptrace.SpanKindInternal
)

type values = map[string]any

func lostResponse() []span {
	timeout := values{"timeout.phase": "server", "timeout.clock": "phase", "timeout.limit_ms": 300, "tcp.all_acked": true}
	return []span{
		{1, 0, shop.Loadgen, tracing.PlaceOrder, inner, 0, 410, values{"retrylab.belief": "confirmed", "retry.stop": "confirmed"}},
		{2, 1, shop.Loadgen, post, client, 0, 300, timeout},
		{3, 2, shop.Loadgen, "pool-wait", inner, 0, 0, nil},
		{4, 2, shop.Loadgen, "connect", inner, 0, 0, values{"connection.reused": true}},
		{5, 2, shop.Loadgen, "server", inner, 0, 300, timeout},
		{6, 2, shop.Gateway, post, server, 0, 301, values{"retrylab.lane": "a", "cancel.cause": "caller-left"}},
		{7, 6, shop.Orders, post, server, 1, 302, values{"fault.kind": "drop-response"}},
		{8, 7, shop.Orders, tracing.CreateOrder, inner, 2, 4, values{"order.id": "O204"}},
		{9, 1, shop.Loadgen, "backoff", inner, 300, 400, nil},
		{10, 1, shop.Loadgen, post, client, 400, 410, values{"http.response.status_code": 200}},
		{11, 10, shop.Orders, tracing.ReplayOrder, inner, 402, 403, values{"order.id": "O204"}},
		{12, 10, shop.Payments, tracing.CreateCharge, inner, 404, 405, values{"charge.id": "C7"}},
	}
}

func waterfallOf(t *testing.T, spans ...span) Waterfall {
	t.Helper()
	store := NewStore(Options{})
	store.add(export(1, spans...))
	w, found := store.Waterfall(traceID(1))
	if !found {
		t.Fatal("the trace is not held")
	}
	return w
}

func TestRowsAreInTreeOrderHoweverTheSpansArrive(t *testing.T) {
	spans := lostResponse()
	slices.Reverse(spans)
	var got []string
	for _, row := range waterfallOf(t, spans...).Rows {
		got = append(got, fmt.Sprintf("%d:%d", row.SpanID[7], row.Depth))
	}
	if want := "1:0 2:1 3:2 4:2 5:2 6:2 7:3 8:4 9:1 10:1 11:2 12:2"; strings.Join(got, " ") != want {
		t.Errorf("span:depth = %v, want %s", got, want)
	}
}

func TestAnAttemptThatTimedOutShowsTheOrderThatItCreated(t *testing.T) {
	w := waterfallOf(t, lostResponse()...)
	first, second := w.Rows[1], w.Rows[9]
	if got := fmt.Sprint(first.Status, first.Orders, second.Status, second.Orders, second.Charges); got != "0 [created O204] 200 [replayed O204] [created C7]" {
		t.Errorf("attempts = %s", got)
	}
	blamed := slices.DeleteFunc(slices.Clone(w.Rows), func(r Row) bool { return !r.Blamed() })
	want := Timeout{phase.Server, phase.ClockPhase, 300 * time.Millisecond}
	if len(blamed) != 1 || blamed[0].Phase != phase.Server || *blamed[0].Timeout != want || !blamed[0].AllAcked {
		t.Errorf("blamed = %+v", blamed)
	}
	if w.Rows[5].Cancel != "caller-left" || w.Rows[6].Fault != fault.DropResponse {
		t.Errorf("cancel %q, fault %q", w.Rows[5].Cancel, w.Rows[6].Fault)
	}
	if w.Rows[0].Belief != report.Confirmed || w.Rows[0].Stop != retry.StopConfirmed || !w.Whole() {
		t.Errorf("belief %q, stop %q, whole %v", w.Rows[0].Belief, w.Rows[0].Stop, w.Whole())
	}
	if got := w.Rows[3].Attributes; !maps.Equal(got, Attributes{"connection.reused": "true"}) {
		t.Errorf("attributes = %v", got)
	}
}

func TestACommitThatStoredNothingIsNoEffect(t *testing.T) {
	if row := waterfallOf(t, span{id: 1, name: tracing.CreateOrder}).Rows[0]; len(row.Orders) != 0 {
		t.Errorf("orders = %v", row.Orders)
	}
}

func TestTheAuditJoinsItsTraceOffTheAxis(t *testing.T) {
	w := waterfallOf(t, append(lostResponse(), audit())...)
	last := w.Rows[len(w.Rows)-1]
	if w.Duration != 410*time.Millisecond || !last.Late || last.Depth != 1 || !slices.Equal(last.Findings, []report.Finding{report.Duplicate}) {
		t.Errorf("axis %v, findings %v, last row %+v", w.Duration, last.Findings, last)
	}
}

func TestOnlyAMissingSpanOfOursMakesATraceIncomplete(t *testing.T) {
	lane := values{"retrylab.lane": "guest"}
	guest := waterfallOf(t, span{2, 77, shop.Gateway, post, server, 0, 5, lane}, span{3, 78, shop.Gateway, post, server, 9, 12, lane})
	if !guest.Whole() || len(guest.Rows) != 2 || guest.Rows[1].Depth != 0 || guest.Duration != 12*time.Millisecond {
		t.Errorf("a guest's trace = %+v", guest)
	}
	if waterfallOf(t, lostResponse()[1:]...).Whole() {
		t.Error("a trace with no root is whole")
	}
}

func TestARecoverysChargeIsNotTheAttemptsDoing(t *testing.T) {
	w := waterfallOf(t, append(lostResponse(), audit(),
		span{20, 8, shop.Orders, tracing.RecoverOrder, inner, 5000, 5010, nil},
		span{21, 20, shop.Payments, tracing.CreateCharge, inner, 5001, 5002, values{"charge.id": "C9"}})...)
	recovery := w.Rows[len(w.Rows)-3]
	if len(w.Rows[1].Charges) != 0 || w.Duration != 410*time.Millisecond {
		t.Errorf("the first attempt has %v, on an axis of %v", w.Rows[1].Charges, w.Duration)
	}
	if recovery.Name != tracing.RecoverOrder || recovery.Depth != 1 || !recovery.Late || len(recovery.Charges) != 1 {
		t.Errorf("recovery = %+v", recovery)
	}
}
