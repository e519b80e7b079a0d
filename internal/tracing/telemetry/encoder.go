package telemetry

import (
	"slices"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

// encoder writes one provider's spans straight into OTLP's wire format, with no allocation for a
// span; the stock exporter first builds a tree of messages for each. The numbers are the fields
// of opentelemetry/proto/trace/v1/trace.proto.
type encoder struct {
	resource message // the fields of ResourceSpans other than its scopes
	scopes   []scopeSpans
	spans    int64
	size     int
}

type scopeSpans struct {
	name, version string
	head          message // the fields of ScopeSpans other than its spans
	spans         message
}

func (e *encoder) add(span sdktrace.ReadOnlySpan) {
	if e.resource == nil {
		start := e.resource.begin(1)
		e.resource.attributes(1, span.Resource().Attributes())
		e.resource.end(start)
		e.resource.text(3, span.Resource().SchemaURL())
	}
	m := &e.scope(span.InstrumentationScope()).spans
	before := len(*m)
	start := m.begin(2)
	m.span(span)
	m.end(start)
	e.spans++
	e.size += len(*m) - before
}

func (e *encoder) scope(scope instrumentation.Scope) *scopeSpans {
	for i := range e.scopes {
		if s := &e.scopes[i]; s.name == scope.Name && s.version == scope.Version {
			return s
		}
	}
	var head message
	start := head.begin(1)
	head.text(1, scope.Name)
	head.text(2, scope.Version)
	head.attributes(3, scope.Attributes.ToSlice())
	head.end(start)
	head.text(3, scope.SchemaURL)
	e.scopes = append(e.scopes, scopeSpans{name: scope.Name, version: scope.Version, head: head})
	return &e.scopes[len(e.scopes)-1]
}

// take returns the export request of the spans added since the last take.
func (e *encoder) take() []byte {
	const headroom = 1 << 10
	request := slices.Grow(message(nil), e.size+headroom)
	resourceSpans := request.begin(1)
	request = append(request, e.resource...)
	for i := range e.scopes {
		if s := &e.scopes[i]; len(s.spans) > 0 {
			start := request.begin(2)
			request = append(append(request, s.head...), s.spans...)
			request.end(start)
			s.spans = s.spans[:0]
		}
	}
	request.end(resourceSpans)
	e.spans, e.size = 0, 0
	return request
}

func (m *message) span(span sdktrace.ReadOnlySpan) {
	own, parent := span.SpanContext(), span.Parent()
	m.identity(own)
	if id := parent.SpanID(); id.IsValid() {
		m.bytes(4, id[:])
	}
	m.text(5, span.Name())
	m.count(6, int(span.SpanKind())) // the API and OTLP number the kinds alike
	m.time(7, span.StartTime())
	m.time(8, span.EndTime())
	m.attributes(9, span.Attributes())
	m.count(10, span.DroppedAttributes())
	for _, event := range span.Events() {
		start := m.begin(11)
		m.time(1, event.Time)
		m.text(2, event.Name)
		m.attributes(3, event.Attributes)
		m.count(4, event.DroppedAttributeCount)
		m.end(start)
	}
	m.count(12, span.DroppedEvents())
	for _, link := range span.Links() {
		start := m.begin(13)
		m.identity(link.SpanContext)
		m.attributes(4, link.Attributes)
		m.count(5, link.DroppedAttributeCount)
		m.flags(6, link.SpanContext.TraceFlags(), link.SpanContext.IsRemote())
		m.end(start)
	}
	m.count(14, span.DroppedLinks())
	m.status(span.Status())
	m.flags(16, own.TraceFlags(), parent.IsRemote())
}

// identity writes the three fields with which both a span and a link begin.
func (m *message) identity(c trace.SpanContext) {
	traceID, spanID := c.TraceID(), c.SpanID()
	m.bytes(1, traceID[:])
	m.bytes(2, spanID[:])
	m.text(3, c.TraceState().String())
}

func (m *message) status(status sdktrace.Status) {
	start := m.begin(15)
	m.text(2, status.Description)
	switch status.Code {
	case codes.Ok:
		m.count(3, int(tracepb.Status_STATUS_CODE_OK))
	case codes.Error:
		m.count(3, int(tracepb.Status_STATUS_CODE_ERROR))
	case codes.Unset:
	}
	m.end(start)
}

func (m *message) flags(number field, flags trace.TraceFlags, remote bool) {
	bits := uint32(flags) | uint32(tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK)
	if remote {
		bits |= uint32(tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK)
	}
	m.fixed32(number, bits)
}
