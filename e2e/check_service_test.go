//go:build external && unix

package e2e

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestExternalCurlCatchesAServiceThatMakesANewKeyForEachCall(t *testing.T) {
	for name, c := range map[string]struct {
		key    func(order *http.Request) string
		status int
	}{
		"a new key":     {func(*http.Request) string { return rand.Text() }, 1},
		"a derived key": {func(order *http.Request) string { return "charge-" + order.Header.Get("Idempotency-Key") }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			payments := freeAddress(t)
			service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, order *http.Request) {
				charge, _ := http.NewRequestWithContext(order.Context(), http.MethodPost, "http://"+payments+"/charges", strings.NewReader(`{"amount":1200}`))
				charge.Header.Set("Idempotency-Key", c.key(order))
				if response, err := http.DefaultClient.Do(charge); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
					w.WriteHeader(http.StatusBadGateway)
				}
			}))
			defer service.Close()
			r := judgeCommand(t, c.status, "--listen", payments, "--skip=no-answer,slow-body,outage,retry-after,bad-request", "--",
				"curl", "-q", "--retry", "2", "-H", "Idempotency-Key: {{unique}}", "-d", "{}", service.URL+"/orders")
			if kept := r.Calls[0].KeepsKey; r.Calls[0].Call != "POST /charges" || kept == nil || *kept != (c.status == 0) {
				t.Errorf("%+v", r)
			}
			if c.status == 1 {
				wantText(t, r.Probes[1].Detail, "unsafe-resend", "a new key")
			}
		})
	}
}
