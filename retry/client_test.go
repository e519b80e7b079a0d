package retry_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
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

// inTurn gives each arrival to the next handler, and the rest to the last.
func inTurn(t *testing.T, handlers ...http.HandlerFunc) string {
	var arrivals atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		handlers[min(int(arrivals.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func reply(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "whole")
	}
}

// order posts through a new client, and returns the final body and the last result.
func order(t *testing.T, config retry.ClientConfig, url, key string) (body string, result retry.Result) {
	t.Helper()
	config.Policy.Backoff = noWait
	config.Done = func(_ *http.Request, r retry.Result) { result = r }
	client := retry.NewClient(config)
	defer client.CloseIdleConnections()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("order"))
	req.Header.Set("Idempotency-Key", key)
	resp, err := client.Do(req)
	if err != nil {
		return "", result
	}
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	equal(t, "the body's error", err, nil)
	return string(content), result
}

func TestWhatTheServerAndTheCallerSayDecidesARetry(t *testing.T) {
	t.Parallel()
	never := func(*http.Request, *http.Response, error, bool) bool { return false }
	cut := func(w http.ResponseWriter, r *http.Request) { reply(201, "Content-Length", "99")(w, r) }
	stall := func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	for name, c := range map[string]struct {
		config   retry.ClientConfig
		key      string
		first    http.HandlerFunc
		attempts int
	}{
		"the server says no":      {retry.ClientConfig{}, "k", reply(500, "Stripe-Should-Retry", "false"), 1},
		"the server says yes":     {retry.ClientConfig{}, "k", reply(400, "X-Should-Retry", "true"), 2},
		"yes, but there's no key": {retry.ClientConfig{}, "", reply(500, "Stripe-Should-Retry", "true"), 1},
		"the caller says no":      {retry.ClientConfig{ShouldRetry: never}, "k", reply(503), 1},
		"the key is elsewhere":    {retry.ClientConfig{Key: func(*http.Request) string { return "k" }}, "", reply(503), 2},
		"a success is cut short":  {retry.ClientConfig{}, "k", cut, 2},
		"a failure's body stalls": {retry.ClientConfig{Phase: phase.Config{PoolSize: 1, Limits: phase.Limits{Server: time.Minute}}}, "k", stall, 2},
	} {
		t.Run(name, func(t *testing.T) {
			body, result := order(t, c.config, inTurn(t, c.first, reply(201)), c.key)
			equal(t, "attempts", result.Attempts, c.attempts)
			equal(t, "body", body, "whole")
		})
	}
}

func TestTheLastFailuresSlowBodyStaysWhole(t *testing.T) {
	t.Parallel()
	body, _ := order(t, retry.ClientConfig{Policy: retry.Policy{Attempts: 1}}, inTurn(t, func(w http.ResponseWriter, r *http.Request) {
		reply(503)(w, r)
		w.(http.Flusher).Flush()
		time.Sleep(300 * ms)
		_, _ = io.WriteString(w, ", and late")
	}), "k")
	equal(t, "body", body, "whole, and late")
}

func TestACallThroughRedirectsIsOneCall(t *testing.T) {
	t.Parallel()
	closed := httptest.NewServer(nil)
	closed.Close()
	refused := closed.URL
	for name, c := range map[string]struct {
		handlers []http.HandlerFunc
		doubt    bool
	}{
		"the order was placed":      {[]http.HandlerFunc{reply(303, "Location", refused)}, true},
		"and is two redirects back": {[]http.HandlerFunc{reply(303, "Location", "/1"), reply(307, "Location", refused)}, true},
		"it was only sent on":       {[]http.HandlerFunc{reply(429), reply(307, "Location", refused)}, false},
		"after a doubtful attempt":  {[]http.HandlerFunc{reply(500), reply(307, "Location", refused)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			budget := retry.NewBudget(10, 0.5)
			_, result := order(t, retry.ClientConfig{Policy: retry.Policy{Budget: budget}}, inTurn(t, c.handlers...), "k")
			failure, _ := errors.AsType[*retry.Error](result.Err)
			equal(t, "doubt", failure.Doubt, c.doubt)
			equal(t, "attempts", failure.Attempts, 3)
			equal(t, "tokens", budget.Tokens(), 8)
		})
	}
	t.Run("with one deadline", func(t *testing.T) {
		url := inTurn(t, func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(100 * ms)
			reply(307, "Location", "/on")(w, r)
		})
		_, result := order(t, retry.ClientConfig{Policy: retry.Policy{Deadline: 350 * ms}}, url, "k")
		equal(t, "stop", result.Stop, retry.StopDeadline)
	})
}

func TestWhatNoRepeatCanMendIsTriedOnceAndLeavesNoDoubt(t *testing.T) {
	t.Parallel()
	secure := httptest.NewUnstartedServer(reply(201))
	secure.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MinVersion: tls.VersionTLS13}
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	noName := func(context.Context, string, string) (net.Conn, error) { return nil, &net.DNSError{IsNotFound: true} }
	for name, c := range map[string]struct {
		url    string
		config phase.Config
	}{
		"an untrusted server":   {secure.URL, phase.Config{}},
		"no client certificate": {secure.URL, phase.Config{TLS: secure.Client().Transport.(*http.Transport).TLSClientConfig}},
		"no version in common":  {secure.URL, phase.Config{TLS: &tls.Config{MaxVersion: tls.VersionTLS12}}},
		"https to a plain port": {strings.Replace(inTurn(t, reply(201)), "http", "https", 1), phase.Config{}},
		"no such host":          {"http://shop.invalid", phase.Config{Dial: noName}},
	} {
		// A GET, since a failed write of a body can hide the server's TLS alert.
		_, err := retry.NewClient(retry.ClientConfig{Phase: c.config}).Get(c.url) //nolint:bodyclose // there is no response
		if failure, _ := errors.AsType[*retry.Error](err); failure == nil || failure.Attempts != 1 || failure.Doubt {
			t.Errorf("%s: %v", name, err)
		}
	}
}

type withoutBody int

func (status withoutBody) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: int(status)}, nil
}

func TestANilBodyReadsAsEmpty(t *testing.T) {
	for _, status := range []withoutBody{204, 503} {
		transport := &retry.Transport{Base: status, Policy: retry.Policy{Backoff: noWait, Deadline: time.Minute}}
		resp, err := transport.RoundTrip(httptest.NewRequest(http.MethodGet, "/", nil))
		equal(t, "error", err, nil)
		content, err := io.ReadAll(resp.Body)
		equal(t, "empty", len(content) == 0 && err == nil && resp.Body.Close() == nil, true)
	}
}

func TestTheClientClosesItsIdleConnections(t *testing.T) {
	t.Parallel()
	closed := make(chan struct{})
	server := httptest.NewUnstartedServer(reply(201))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(closed)
		}
	}
	server.Start()
	defer server.Close()
	order(t, retry.ClientConfig{}, server.URL, "k")
	select {
	case <-closed:
	case <-time.After(10 * time.Second):
		t.Error("the connection is still open")
	}
}

func TestTheClientTracesEachAttemptAndItsKeyOnlyIfAsked(t *testing.T) {
	for record, want := range map[bool]string{false: "[][]", true: "[k][k]"} {
		spans := tracetest.NewSpanRecorder()
		tracing := []otelhttp.Option{otelhttp.WithTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))}
		order(t, retry.ClientConfig{Tracing: tracing, RecordKey: record}, inTurn(t, reply(503), reply(201)), "k")
		keys := ""
		for _, span := range spans.Ended() {
			if set := attribute.NewSet(span.Attributes()...); span.SpanKind() == trace.SpanKindClient {
				key, _ := set.Value("idempotency.key")
				keys += "[" + key.AsString() + "]"
			}
		}
		equal(t, "keys", keys, want)
	}
}
