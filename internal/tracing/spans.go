package tracing

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"net/http"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Scope is the instrumentation scope of retrylab's own spans.
const Scope = "github.com/retrylab/retrylab"

// Child starts a span under the one in ctx. Under a span that is not recorded it costs nothing.
func Child(ctx context.Context, name string) (context.Context, trace.Span) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, parent // ending it again does nothing
	}
	return parent.TracerProvider().Tracer(Scope).Start(ctx, name)
}

// Server wraps a handler in a SERVER span named for its route. A request whose caller chose not
// to trace it goes past otelhttp, whose work is much the same for a span that is thrown away.
func Server(provider trace.TracerProvider, handler http.Handler) http.Handler {
	traced := otelhttp.NewHandler(handler, "", options(provider)...)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		if unsampled(ctx) {
			handler.ServeHTTP(w, r.WithContext(ctx))
			return
		}
		traced.ServeHTTP(w, r)
	})
}

// Client wraps a transport in a CLIENT span named for the request's Pattern, with the same
// short cut as Server. It may change the request's headers.
func Client(provider trace.TracerProvider, transport http.RoundTripper) http.RoundTripper {
	traced := otelhttp.NewTransport(transport, options(provider)...)
	return RoundTripFunc(func(r *http.Request) (*http.Response, error) {
		if unsampled(r.Context()) {
			propagation.TraceContext{}.Inject(r.Context(), propagation.HeaderCarrier(r.Header))
			return transport.RoundTrip(r)
		}
		return traced.RoundTrip(r)
	})
}

// RoundTripFunc makes a transport of a function.
type RoundTripFunc func(*http.Request) (*http.Response, error)

func (f RoundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func unsampled(ctx context.Context) bool {
	parent := trace.SpanContextFromContext(ctx)
	return parent.IsValid() && !parent.IsSampled()
}

func options(provider trace.TracerProvider) []otelhttp.Option {
	return []otelhttp.Option{
		otelhttp.WithTracerProvider(provider),
		otelhttp.WithMeterProvider(noop.NewMeterProvider()),
		otelhttp.WithPropagators(propagation.TraceContext{}),
		otelhttp.WithSpanNameFormatter(func(_ string, r *http.Request) string { return r.Pattern }),
	}
}

// Untraced makes a parent that tells every service not to trace what follows from it.
func Untraced() trace.SpanContext {
	var ids trace.SpanContextConfig
	binary.BigEndian.PutUint64(ids.TraceID[:8], rand.Uint64())
	binary.BigEndian.PutUint64(ids.TraceID[8:], rand.Uint64()|1)
	binary.BigEndian.PutUint64(ids.SpanID[:], rand.Uint64()|1)
	return trace.NewSpanContext(ids)
}
