package metrics

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

func newTestLane(service shop.Service) (*Metrics, *Lane) {
	m := New(service)
	return m, m.Lane(&lane.Claims{LaneID: "id", Scenario: "s", Lane: "l", Expires: time.Now().Add(time.Hour)})
}

func wantServed(t *testing.T, m *Metrics, lines ...string) {
	t.Helper()
	request, page := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil), httptest.NewRecorder()
	request.Header.Set("Accept", "application/openmetrics-text")
	m.Handler().ServeHTTP(page, request)
	for _, line := range lines {
		if !strings.Contains(page.Body.String(), line) {
			t.Errorf("no %s in\n%s", line, page.Body)
		}
	}
}

func TestABucketsExemplarIsItsLatestKeptTrace(t *testing.T) {
	m, l := newTestLane(shop.Loadgen)
	for id, flags := range []trace.TraceFlags{trace.FlagsSampled, trace.FlagsSampled, 0} {
		l.IntentDuration.Observe(time.Millisecond, trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{byte(id + 1)}, TraceFlags: flags}))
	}
	wantServed(t, m, `le="0.001"} 3 # {trace_id="02`)
}

func TestFiguresAreServedUnderTheirMetricsFromZero(t *testing.T) {
	m, l := newTestLane(shop.Loadgen)
	l.Add("double_charges", 2)
	l.Add("stops.not_retryable", 3)
	wantServed(t, m,
		`retrylab_audit_findings_total{finding="double-charge",lane="l",scenario="s",service="loadgen"} 2`,
		`retrylab_stops_total{lane="l",reason="not-retryable",scenario="s",service="loadgen"} 3`,
		`retrylab_intents_total{belief="unknown",lane="l",scenario="s",service="loadgen"} 0`)
}

func TestATimeoutsBucketEndsJustAboveItsLimit(t *testing.T) {
	m, l := newTestLane(shop.Loadgen)
	l.IntentDuration.Observe(1002*time.Millisecond, trace.SpanContext{})
	const bucket = `retrylab_intent_duration_seconds_bucket{lane="l",scenario="s",service="loadgen",`
	wantServed(t, m, bucket+`le="0.95"} 0`, bucket+`le="1.05"} 1`)
}
