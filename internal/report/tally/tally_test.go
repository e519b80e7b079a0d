package tally

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/shop"
)

func TestOneCountGoesToTheTallyAndToTheMetric(t *testing.T) {
	served, page := metrics.New(shop.Orders), httptest.NewRecorder()
	r := NewRecorder(served.Lane(&lane.Claims{}), Tally{})
	r.Count("shed")
	r.Count("shed")
	served.Handler().ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	if n := r.Tally().Counts["shed"]; n != 2 || !strings.Contains(page.Body.String(), `retrylab_shed_total{lane="",scenario="",service="orders"} 2`) {
		t.Errorf("the tally has %d, and the metrics are\n%s", n, page.Body)
	}
}
