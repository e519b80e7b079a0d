package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestABrokenOTLPEndpointCostsOnlyItsOwnSpans(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.HandlerFunc{
		"dead": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"silent": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			endpoint := httptest.NewServer(handler)
			t.Cleanup(endpoint.Close)
			cmd := command(t, "run", writeFile(t, "test.yaml", "load: {rate: 20, duration: 1s}\nlanes: [{name: a}]"), "--json", "--spans", writeFile(t, "spans", ""))
			cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+endpoint.URL)
			ended := start(t, cmd)()
			r := ended.report(t)
			if !r.Passed || strings.Contains(strings.Join(r.Warnings, " "), "not whole") {
				t.Errorf("passed %v, warnings %q", r.Passed, r.Warnings)
			}
			if made := strings.Count(string(must(os.ReadFile(cmd.Args[len(cmd.Args)-1]))(t)), `"spanId"`); made == 0 || r.SpansDropped != made {
				t.Errorf("the lab got %d spans and the endpoint none, yet spans_dropped is %d", made, r.SpansDropped)
			}
			wantWarning(t, r, "OTEL_EXPORTER_OTLP_ENDPOINT did not take")
			wantExactLedger(t, r, 20)
		})
	}
}
