package phase_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/goleak"

	"github.com/retrylab/retrylab/phase"
)

// net/http reads the proxy settings once in a process, so they are set before any test.
// They never apply to a loopback address.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(serveAsProxy))
	for name, value := range map[string]string{"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": ".test"} {
		_ = os.Setenv(name, value)
	}
	goleak.VerifyTestMain(closeAfter{m, proxy})
}

type closeAfter struct {
	tests *testing.M
	proxy *httptest.Server
}

func (c closeAfter) Run() int {
	defer c.proxy.Close()
	return c.tests.Run()
}

// short is for a limit that is meant to fire: what it bounds never finishes.
const short = 30 * time.Millisecond

type protocol struct{ tls, http2 bool }

func eachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	for name, p := range map[string]protocol{
		"http1": {}, "http1-tls": {tls: true}, "http2": {http2: true}, "http2-tls": {tls: true, http2: true},
	} {
		t.Run(name, func(t *testing.T) { test(t, p) })
	}
}

// A rig is a real server, and otelhttp over a phase.Transport that calls it.
type rig struct {
	t         *testing.T
	url       string
	transport *phase.Transport
	traced    http.RoundTripper
	spans     *tracetest.SpanRecorder
	arrived   chan string // the path of each request, once its body is read
}

func newRig(t *testing.T, p protocol, config phase.Config) *rig {
	r := &rig{t: t, spans: tracetest.NewSpanRecorder(), arrived: make(chan string, 1000)}
	server := startServer(t, p, r.serve)
	config.TLS = trusting(server)
	config.HTTP2 = p.http2
	r.url, r.transport = server.URL, phase.NewTransport(config)
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(r.spans))
	r.traced = otelhttp.NewTransport(r.transport, otelhttp.WithTracerProvider(provider))
	t.Cleanup(r.transport.CloseIdleConnections)
	return r
}

func (r *rig) serve(w http.ResponseWriter, req *http.Request) {
	_, _ = io.Copy(io.Discard, req.Body)
	r.arrived <- req.URL.Path
	switch req.URL.Path {
	case "/empty":
		w.WriteHeader(http.StatusNoContent)
	case "/hang":
		<-req.Context().Done()
	case "/hint":
		w.WriteHeader(http.StatusEarlyHints)
		<-req.Context().Done()
	case "/reset":
		panic(http.ErrAbortHandler)
	case "/stall", "/cut":
		_, _ = io.WriteString(w, "half")
		w.(http.Flusher).Flush()
		if req.URL.Path == "/cut" {
			panic(http.ErrAbortHandler)
		}
		<-req.Context().Done()
	default:
		_, _ = io.WriteString(w, req.Proto+req.Header.Get("Late"))
	}
}

func (r *rig) send(ctx context.Context, method, path string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, r.url+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Idempotency-Key", "k")
	return r.traced.RoundTrip(req)
}

func (r *rig) fetch(ctx context.Context, method, path string, body io.Reader) (string, error) {
	resp, err := r.send(ctx, method, path, body)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return string(text), err
}

// post makes a whole attempt, and checks what holds for every one.
func (r *rig) post(ctx context.Context, path string, limits phase.Limits) phase.Result {
	r.t.Helper()
	r.spans.Reset()
	var results []phase.Result
	ctx = phase.WithCall(ctx, &phase.Call{Limits: &limits, Done: func(result phase.Result) { results = append(results, result) }})
	_, err := r.fetch(ctx, http.MethodPost, path, nil)
	failure, _ := errors.AsType[*phase.Error](err)
	if len(results) != 1 || results[0].Err != failure || (err == nil) != (failure == nil) {
		r.t.Fatalf("Done got %+v, and the caller %v", results, err)
	}
	r.tiles(results[0].Reached)
	return results[0]
}

// tiles checks that n phases ended, in order and gapless, inside their attempt.
func (r *rig) tiles(n int) {
	r.t.Helper()
	spans := r.spans.Ended()
	if len(spans) != n+1 || len(r.spans.Started()) != n+1 {
		r.t.Fatalf("%d spans began and %d ended, want %d", len(r.spans.Started()), len(spans), n+1)
	}
	parent := r.attemptSpan()
	at := r.phaseSpan(phase.PoolWait).StartTime()
	phases := phase.Phases()
	for _, name := range phases[:n] {
		span := r.phaseSpan(name)
		if !span.StartTime().Equal(at) || span.EndTime().Before(at) || span.Parent().SpanID() != parent.SpanContext().SpanID() {
			r.t.Errorf("%s runs from %v to %v, want a child that starts at %v", name, span.StartTime(), span.EndTime(), at)
		}
		at = span.EndTime()
	}
	if r.phaseSpan(phase.PoolWait).StartTime().Before(parent.StartTime()) || at.After(parent.EndTime()) {
		r.t.Error("the phases reach outside their attempt")
	}
}

func (r *rig) find(match func(sdktrace.ReadOnlySpan) bool) sdktrace.ReadOnlySpan {
	r.t.Helper()
	for _, span := range r.spans.Ended() {
		if match(span) {
			return span
		}
	}
	r.t.Fatal("no such span")
	return nil
}

func (r *rig) attemptSpan() sdktrace.ReadOnlySpan {
	return r.find(func(s sdktrace.ReadOnlySpan) bool { return s.SpanKind() == trace.SpanKindClient })
}

func (r *rig) phaseSpan(name phase.Phase) sdktrace.ReadOnlySpan {
	return r.find(func(s sdktrace.ReadOnlySpan) bool { return s.Name() == string(name) })
}

// attr returns an attribute as text, or "" if the span lacks it.
func attr(span sdktrace.ReadOnlySpan, key attribute.Key) string {
	set := attribute.NewSet(span.Attributes()...)
	if value, ok := set.Value(key); ok {
		return value.String()
	}
	return ""
}

func stalledDial(ctx context.Context, _, _ string) (net.Conn, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatal("never true:", what)
		}
	}
}
