package metrics

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

func TestEveryDurationCountsAndARareBucketKeepsItsExemplar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New(shop.Loadgen)
		h := m.Lane(&lane.Claims{LaneID: "id", Scenario: "s", Lane: "l", Expires: time.Now().Add(time.Hour)}).IntentDuration
		observe := func(d time.Duration, id byte) {
			h.Observe(d, trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{id}, TraceFlags: trace.FlagsSampled}))
		}
		want := func(pattern string) {
			t.Helper()
			request, page := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil), httptest.NewRecorder()
			request.Header.Set("Accept", "application/openmetrics-text")
			if m.Handler().ServeHTTP(page, request); !regexp.MustCompile(pattern).Match(page.Body.Bytes()) {
				t.Errorf("no %s in\n%s", pattern, page.Body)
			}
		}
		observe(time.Millisecond, 1)
		observe(time.Millisecond, 2)
		observe(time.Minute, 3)
		want(`le="0.001"} 2 # {trace_id="01`)
		want(`le="\+Inf"} 3 # {trace_id="03`)
		time.Sleep(exemplarGap)
		observe(time.Millisecond, 4)
		want(`le="0.001"} 3 # {trace_id="04`)
	})
}
