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

const intentBucket = `retrylab_intent_duration_seconds_bucket{lane="l",scenario="s",service="loadgen",le=`

func TestATimeoutsBucketEndsJustAboveItsLimit(t *testing.T) {
	for _, c := range []struct {
		limit        time.Duration
		below, above string
	}{
		{500 * time.Millisecond, "0.5", "0.53"},
		{time.Second, "1.0", "1.05"},
		{1500 * time.Millisecond, "1.5", "1.6"},
		{2 * time.Second, "1.6", "2.1"},
		{3 * time.Second, "2.5", "3.2"},
		{6 * time.Second, "5.0", "6.3"},
		{10 * time.Second, "10.0", "10.5"},
		{15 * time.Second, "10.5", "16.0"},
	} {
		m, l := newTestLane(shop.Loadgen)
		l.IntentDuration.Observe(c.limit+2*time.Millisecond, trace.SpanContext{})
		wantServed(t, m, intentBucket+`"`+c.below+`"} 0`, intentBucket+`"`+c.above+`"} 1`)
	}
}

func TestTheRoundBoundsAreServed(t *testing.T) {
	m, _ := newTestLane(shop.Loadgen)
	for bound := range strings.FieldsSeq("0.001 0.0025 0.005 0.01 0.025 0.05 0.1 0.15 0.25 0.35 0.5 0.75 1.0 1.5 2.5 5.0 10.0") {
		wantServed(t, m, intentBucket+`"`+bound+`"} 0`)
	}
}
