package proxy

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/check/redact"
	"github.com/retrylab/retrylab/internal/tracing"
)

// The spans are not otelhttp's, which records the query and the whole path. Either can hold a credential.

// TracerName is the instrumentation scope of the proxy's spans.
const TracerName = "github.com/retrylab/retrylab/internal/proxy"

const (
	requestKey   attribute.Key = "retrylab.proxy.request" // the number in the request's line
	repeatOfKey  attribute.Key = "retrylab.proxy.repeat_of"
	keyDigestKey attribute.Key = "idempotency.key_digest"
)

// startSpan joins the caller's trace.
func (p *Proxy) startSpan(ctx context.Context, r *http.Request, e *Exchange) (context.Context, trace.Span) {
	ctx = propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(r.Header))
	span := trace.SpanFromContext(ctx)
	if p.Tracer != nil {
		ctx, span = p.Tracer.Start(ctx, e.Method, trace.WithSpanKind(trace.SpanKindServer))
	}
	if span.SpanContext().HasTraceID() {
		e.TraceID = span.SpanContext().TraceID().String()
	}
	return ctx, span
}

func endSpan(span trace.Span, e *Exchange) {
	if !span.IsRecording() {
		return
	}
	defer span.End()
	span.SetAttributes(semconv.HTTPRequestMethodKey.String(e.Method), semconv.URLScheme("http"), semconv.URLPath(e.Path), requestKey.Int(e.N))
	if key := e.Key(); key != "" {
		span.SetAttributes(keyDigestKey.String(key))
	}
	if len(e.Faults) > 0 {
		span.SetAttributes(tracing.FaultKind.String(string(e.Faults[len(e.Faults)-1])))
	}
	if e.Repeat != nil {
		span.SetAttributes(repeatOfKey.Int(e.Repeat.Of))
	}
	if e.Status != 0 {
		span.SetAttributes(semconv.HTTPResponseStatusCode(e.Status))
	}
	switch {
	case e.End != judge.Answered:
		fail(span, Outcome(e.End))
	case e.Status >= http.StatusInternalServerError:
		fail(span, strconv.Itoa(e.Status))
	}
}

// startUpstreamSpan makes the upstream's spans children of the proxy's. If those are not exported, the
// request keeps the caller's traceparent.
func startUpstreamSpan(r *http.Request, upstream *url.URL) trace.Span {
	parent := trace.SpanFromContext(r.Context())
	if !parent.IsRecording() {
		return parent
	}
	ctx, span := parent.TracerProvider().Tracer(TracerName).Start(r.Context(), r.Method, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		semconv.HTTPRequestMethodKey.String(r.Method), semconv.ServerAddress(upstream.Hostname()),
		semconv.URLFull(upstream.Scheme+"://"+upstream.Host+redact.Path(r.URL.EscapedPath())),
	))
	if port, err := strconv.Atoi(upstream.Port()); err == nil {
		span.SetAttributes(semconv.ServerPort(port))
	}
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(r.Header))
	return span
}

// endUpstreamSpan is called when the answer's headers have come.
func endUpstreamSpan(span trace.Span, e *Exchange) {
	if !span.IsRecording() {
		return
	}
	defer span.End()
	if e.UpstreamStatus != 0 {
		span.SetAttributes(semconv.HTTPResponseStatusCode(e.UpstreamStatus))
	}
	switch {
	case e.UpstreamError != "":
		fail(span, "no-answer")
	case e.UpstreamStatus >= http.StatusBadRequest:
		fail(span, strconv.Itoa(e.UpstreamStatus))
	}
}

func fail(span trace.Span, errorType string) {
	span.SetAttributes(semconv.ErrorTypeKey.String(errorType))
	span.SetStatus(codes.Error, "")
}
