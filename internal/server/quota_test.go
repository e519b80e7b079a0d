package server

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/tracing"
)

func TestAQuotaHoldsAGuestToItsRateItsOpenRequestsAndItsTotal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQuota(&lane.Claims{Guest: &lane.Guest{Room: &lane.Allowance{Rate: 1, Burst: 3, InFlight: 2, Requests: 4}}})
		want := func(why string, status int) {
			t.Helper()
			if refusal, entered := q.enter(); refusal.Status != status || entered != (status == 0) {
				t.Fatalf("%s: %d %s", why, refusal.Status, refusal.Body)
			}
		}
		want("the first", 0)
		want("the second", 0)
		want("a third at once", http.StatusTooManyRequests)
		q.leave()
		q.leave()
		want("the last of the burst", 0)
		want("past the burst", http.StatusTooManyRequests)
		time.Sleep(time.Second)
		want("a second later", 0)
		q.leave()
		time.Sleep(time.Hour)
		want("past the total", http.StatusForbidden)
	})
}

func TestAGuestOfARoomCannotChooseItsTrace(t *testing.T) {
	r := httptest.NewRequest(http.MethodPost, "/orders", nil)
	r.Header.Set("traceparent", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")
	r = inNewTrace(r)
	if id := trace.SpanContextFromContext(r.Context()).TraceID(); r.Header.Get("traceparent") != "" || !tracing.InRoom(id) {
		t.Errorf("trace %s, header %v", id, r.Header)
	}
}
