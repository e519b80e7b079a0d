package phase

import (
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/trace"
)

const (
	scopeName         = "github.com/retrylab/retrylab/phase"
	otelhttpScopeName = "go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
)

// recordSpans makes the phases' spans from the stamps, and annotates their parent.
func (a *attempt) recordSpans() {
	tracer := a.transport.tracer
	if tracer == nil {
		tracer = a.span.TracerProvider().Tracer(scopeName)
	}
	phases := Phases()
	// Each boundary is one option, which ends a span and starts the next. The two lists are
	// reused, since a new one for each call would be an allocation.
	start, end := []trace.SpanStartOption{trace.WithTimestamp(a.start)}, []trace.SpanEndOption{nil}
	for i, name := range phases[:a.current+1] {
		_, span := tracer.Start(a.caller, string(name), start...)
		if i == connect {
			span.SetAttributes(attribute.Bool("connection.reused", a.reused))
		}
		if i == a.current && a.err != nil {
			a.blame(span)
		}
		boundary := trace.WithTimestamp(a.start.Add(a.stamps[i+1]))
		start[0], end[0] = boundary, boundary
		span.End(end...)
	}
	if a.loss.counter != nil {
		a.span.SetAttributes(attribute.Int("quic.packets_lost", a.loss.packets()))
	}
	if n, _ := a.caller.Value(resendKey{}).(int); n > 0 {
		a.span.SetAttributes(attribute.Int("http.request.resend_count", n))
	}
}

// blame describes the attempt's error on the phase that was running, and on its parent.
func (a *attempt) blame(running trace.Span) {
	err := a.err
	attrs := a.evidence.attributes()
	if err.Clock != "" {
		attrs = append(attrs,
			attribute.String("timeout.phase", string(err.Phase)),
			attribute.String("timeout.clock", string(err.Clock)),
			attribute.Int64("timeout.limit_ms", err.Limit.Milliseconds()))
	}
	if err.Canceled {
		attrs = append(attrs, attribute.String("cancel.cause", err.Err.Error()))
	}
	running.SetAttributes(attrs...)
	a.span.SetAttributes(attrs...)
	if err.Canceled {
		return
	}
	markFailed(running, err)
	// otelhttp would miss a failure of a body that nobody is reading. Any other
	// parent may cover more than this attempt, so its status is its owner's.
	if isOtelhttpSpan(a.span) {
		markFailed(a.span, err)
	}
}

func markFailed(span trace.Span, err *Error) {
	span.SetAttributes(attribute.String("error.type", err.ErrorType()))
	span.SetStatus(codes.Error, err.Error())
}

// isOtelhttpSpan reports whether span is otelhttp's CLIENT span, which stands
// for exactly one attempt.
func isOtelhttpSpan(span trace.Span) bool {
	known, ok := span.(interface {
		SpanKind() trace.SpanKind
		InstrumentationScope() instrumentation.Scope
	})
	return ok && known.SpanKind() == trace.SpanKindClient &&
		known.InstrumentationScope().Name == otelhttpScopeName
}

// endOf returns when otelhttp ended span, or the zero time.
func endOf(span trace.Span) time.Time {
	if known, ok := span.(interface{ EndTime() time.Time }); ok && isOtelhttpSpan(span) {
		return known.EndTime()
	}
	return time.Time{}
}
