package main

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/httptrace/otelhttptrace"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/phase"
)

const (
	orderJSON   = `{"amount_cents":1200}`
	orderAnswer = "HTTP/1.1 201 Created\r\nContent-Length: 13\r\n\r\n" + `{"id":"O204"}`
)

// BenchmarkPhase sends one order through net/http on a reused connection. What
// phase or otelhttptrace adds is its figure less that of with=otelhttp.
func BenchmarkPhase(b *testing.B) {
	b.Run("trace=sampled", func(b *testing.B) { comparePhase(b, sdktrace.AlwaysSample()) })
	b.Run("trace=unsampled", func(b *testing.B) { comparePhase(b, sdktrace.NeverSample()) })
}

func comparePhase(b *testing.B, sampler sdktrace.Sampler) {
	provider := sdktrace.NewTracerProvider(sdktrace.WithSampler(sampler), sdktrace.WithSyncer(tracetest.NewNoopExporter()))
	traced := otelhttp.WithTracerProvider(provider)
	// Every contender has phase's default pool, whose bound and idle timer are net/http's own cost.
	plain := &http.Transport{DialContext: dialInstantServer, MaxConnsPerHost: poolSize, MaxIdleConnsPerHost: poolSize, IdleConnTimeout: 30 * time.Second}
	defer plain.CloseIdleConnections()
	phased := phase.NewTransport(phase.Config{Dial: dialInstantServer, TracerProvider: provider, Limits: phase.Limits{Server: time.Minute}})
	defer phased.CloseIdleConnections()
	hooks := otelhttp.WithClientTrace(func(ctx context.Context) *httptrace.ClientTrace {
		return otelhttptrace.NewClientTrace(ctx, otelhttptrace.WithTracerProvider(provider))
	})

	b.Run("with=otelhttp", postOrders(otelhttp.NewTransport(plain, traced)))
	b.Run("with=otelhttptrace", postOrders(otelhttp.NewTransport(plain, traced, hooks)))
	b.Run("with=phase", postOrders(otelhttp.NewTransport(phased, traced)))
	b.Run("with=spans", postOrders(otelhttp.NewTransport(onlySpans{plain, provider.Tracer("bench")}, traced)))
}

// onlySpans is the least that four phases can cost in the SDK: their spans, with the one attribute
// that they always have. It measures nothing and keeps no limit.
type onlySpans struct {
	next   http.RoundTripper
	tracer trace.Tracer
}

func (e onlySpans) RoundTrip(req *http.Request) (*http.Response, error) {
	for _, name := range phase.Phases() {
		_, span := e.tracer.Start(req.Context(), string(name))
		if name == phase.Connect {
			span.SetAttributes(attribute.Bool("connection.reused", true))
		}
		span.End()
	}
	return e.next.RoundTrip(req)
}

func postOrders(transport http.RoundTripper) func(*testing.B) {
	return postBody(transport, "http://localhost/orders", []byte(orderJSON))
}

func postBody(transport http.RoundTripper, url string, body []byte) func(*testing.B) {
	return func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			req, err := http.NewRequestWithContext(b.Context(), http.MethodPost, url, bytes.NewReader(body))
			if err != nil {
				b.Fatal(err)
			}
			req.Header.Set("Idempotency-Key", "k")
			resp, err := transport.RoundTrip(req)
			if err != nil {
				b.Fatal(err)
			}
			_, err = io.Copy(io.Discard, resp.Body)
			_ = resp.Body.Close()
			if err != nil || resp.StatusCode != http.StatusCreated {
				b.Fatal(resp.Status, err)
			}
		}
	}
}

// An instantServer is a connection that answers each order from memory. The
// kernel's and a server's work would be the same for every contender, and their
// noise larger than the differences.
type instantServer struct {
	net.Conn
	orders chan struct{}
	closed chan struct{}
	once   sync.Once
}

func dialInstantServer(context.Context, string, string) (net.Conn, error) {
	addresses, _ := net.Pipe()
	return &instantServer{Conn: addresses, orders: make(chan struct{}, 1), closed: make(chan struct{})}, nil
}

func (s *instantServer) Write(p []byte) (int, error) {
	if bytes.HasSuffix(p, []byte(orderJSON)) {
		s.orders <- struct{}{}
	}
	return len(p), nil
}

func (s *instantServer) Read(p []byte) (int, error) {
	select {
	case <-s.orders:
		return copy(p, orderAnswer), nil
	case <-s.closed:
		return 0, io.EOF
	}
}

func (s *instantServer) Close() error {
	s.once.Do(func() { close(s.closed) })
	return nil
}
