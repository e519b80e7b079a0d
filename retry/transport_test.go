package retry_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

const reset = 0

// answer is larger than any buffer on the way, so it is still in transit when RoundTrip returns.
var answer = strings.Repeat("x", 1<<20)

// serve answers with the statuses in turn, and records each arrival's key and body.
func serve(t *testing.T, statuses ...int) (url string, arrivals chan string) {
	arrivals = make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status := statuses[min(len(arrivals), len(statuses)-1)]
		arrivals <- r.Header.Get("Idempotency-Key") + " " + string(body)
		if status == reset {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL, arrivals
}

func post(t *testing.T, transport *retry.Transport, url, key string, tweak func(*http.Request)) (int, error) {
	t.Helper()
	defer transport.CloseIdleConnections()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("order"))
	if key != "" {
		req.Header.Set("Idempotency-Key", key)
	}
	if tweak != nil {
		tweak(req)
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if body, err := io.ReadAll(resp.Body); err != nil || string(body) != answer {
		t.Errorf("after RoundTrip the body gave %d bytes and %v", len(body), err)
	}
	return resp.StatusCode, nil
}

func TestOnlyWhatIsSafeIsRepeatedAndAlwaysUnchanged(t *testing.T) {
	noGetBody := func(r *http.Request) { r.GetBody = nil }
	stream := func(r *http.Request) { r.GetBody, r.ContentLength = nil, -1 }
	for name, c := range map[string]struct {
		key              string
		tweak            func(*http.Request)
		statuses         []int
		status, arrivals int
	}{
		"a key":              {"k", nil, []int{reset, 503, 201}, 201, 3},
		"a key, no GetBody":  {"k", noGetBody, []int{reset, 503, 201}, 201, 3},
		"a key, a stream":    {"k", stream, []int{503, 201}, 503, 1},
		"the last refusal":   {"k", nil, []int{503}, 503, 3},
		"an invalid order":   {"k", nil, []int{422, 201}, 422, 1},
		"a reused key":       {"k", nil, []int{409, 201}, 409, 1},
		"a key in progress":  {"k", nil, []int{reset, 409, 201}, 201, 3},
		"a 409 after a 429":  {"k", nil, []int{429, 409, 201}, 409, 2},
		"a PUT's conflict":   {"", func(r *http.Request) { r.Method = http.MethodPut }, []int{reset, 409, 200}, 409, 2},
		"another key header": {"", func(r *http.Request) { r.Header.Set("x-idempotency-key", "k") }, []int{reset, 201}, 201, 2},
		"no key, a reset":    {"", nil, []int{reset, 201}, 0, 1},
		"no key, a 503":      {"", nil, []int{503, 201}, 503, 1},
		"no key, but is PUT": {"", func(r *http.Request) { r.Method = http.MethodPut }, []int{reset, 200}, 200, 2},
	} {
		t.Run(name, func(t *testing.T) {
			url, arrivals := serve(t, c.statuses...)
			status, _ := post(t, &retry.Transport{Policy: retry.Policy{Backoff: noWait, Deadline: time.Minute}}, url, c.key, c.tweak)
			equal(t, "status", status, c.status)
			equal(t, "arrivals", len(arrivals), c.arrivals)
			for len(arrivals) > 0 {
				equal(t, "key and body", <-arrivals, c.key+" order")
			}
		})
	}
}

func TestAPostWithoutAKeyIsRetriedOnlyWhileUnsent(t *testing.T) {
	url, arrivals := serve(t, reset)
	var dials atomic.Int32
	base := phase.NewTransport(phase.Config{Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
		if dials.Add(1) == 1 {
			return nil, errBusy
		}
		return new(net.Dialer).DialContext(ctx, network, addr)
	}})
	_, err := post(t, &retry.Transport{Base: base, Policy: retry.Policy{Attempts: 9, Backoff: noWait}}, url, "", nil)
	call, _ := errors.AsType[*retry.Error](err)
	last, _ := errors.AsType[*phase.Error](err)
	if call == nil || call.Stop != retry.StopNotRetryable || call.Attempts != 2 || !call.Doubt || last.Phase != phase.Server {
		t.Errorf("got %v", err)
	}
	equal(t, "arrivals", len(arrivals), 1)
}

func TestADeadlineThatCutsOffTheBackoffKeepsTheLastPhase(t *testing.T) {
	url, _ := serve(t, reset)
	policy := retry.Policy{Deadline: time.Minute, Backoff: retry.Backoff{Kind: retry.Constant, Base: time.Hour}}
	_, err := post(t, &retry.Transport{Policy: policy}, url, "k", nil)
	call, _ := errors.AsType[*retry.Error](err)
	last, _ := errors.AsType[*phase.Error](err)
	if last == nil || last.Phase != phase.Server || call.Stop != retry.StopDeadline || !call.Timeout() {
		t.Errorf("got %v", err)
	}
}

func TestEachResendIsCountedOnItsSpan(t *testing.T) {
	url, _ := serve(t, 503, reset, 201)
	spans := tracetest.NewSpanRecorder()
	base := otelhttp.NewTransport(phase.NewTransport(phase.Config{}),
		otelhttp.WithTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))))
	var result retry.Result
	done := func(_ *http.Request, r retry.Result) { result = r }
	_, _ = post(t, &retry.Transport{Base: base, Policy: retry.Policy{Backoff: noWait}, Done: done}, url, "k", nil)
	equal(t, "result", result, retry.Result{Stop: retry.StopConfirmed, Attempts: 3, Doubt: true})
	counts := ""
	for _, span := range spans.Ended() {
		if set := attribute.NewSet(span.Attributes()...); span.SpanKind() == trace.SpanKindClient {
			counts += "/"
			if n, ok := set.Value("http.request.resend_count"); ok {
				counts += n.String()
			}
		}
	}
	equal(t, "resend counts", counts, "//1/2")
}

func TestTheDocumentedProgramRunsAsAnotherModule(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the tests that compile a program")
	}
	must := func(data []byte, err error) string {
		t.Helper()
		if err != nil {
			t.Fatalf("%v\n%s", err, data)
		}
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	_, program, _ := strings.Cut(must(os.ReadFile("../docs/production.md")), "```go\n")
	program, _, _ = strings.Cut(program, "```")
	root, _ := filepath.Abs("..")
	dir := t.TempDir()
	// The same versions as ours, so that nothing has to be downloaded.
	goMod := strings.Replace(must(os.ReadFile("../go.mod")), "module github.com/retrylab/retrylab", "module shop", 1) +
		"\nrequire github.com/retrylab/retrylab v0.0.0\nreplace github.com/retrylab/retrylab => \"" + filepath.ToSlash(root) + "\"\n"
	for name, text := range map[string]string{"main.go": program, "go.mod": goMod, "go.sum": must(os.ReadFile("../go.sum"))} {
		must(nil, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	url, arrivals := serve(t, reset, 201)
	run := exec.CommandContext(t.Context(), "go", "run", ".", url)
	run.Dir = dir
	equal(t, "output", must(run.CombinedOutput()), "201 Created\n")
	equal(t, "it was retried", len(arrivals) >= 2, true)
}
