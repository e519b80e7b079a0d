package traces

import (
	"errors"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

const (
	maxServiceName = 64
	// unitBytes is the size that a span is allowed on average. A larger one counts as several.
	unitBytes = 1024
	// entryBytes is about what an attribute, an event or a link takes once it is decoded, beside its content.
	entryBytes = 32
)

var errBadID = errors.New("a span needs a trace id of 16 bytes and a span id of 8")

// receivedSpan is a span with the service that sent it.
type receivedSpan struct {
	ptrace.Span
	service shop.Service
}

// encodedSpan is how a span is kept. As pdata it takes more memory, and the garbage
// collector has to follow all its pointers.
type encodedSpan struct {
	id      pcommon.SpanID
	service shop.Service
	request []byte // of this span alone
}

// encoder is an export request with space for one span, since pdata encodes only whole requests.
type encoder struct {
	request ptrace.Traces
	slot    ptrace.Span
}

func newEncoder() encoder {
	request := ptrace.NewTraces()
	return encoder{request, request.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()}
}

func (e encoder) encode(span receivedSpan) encodedSpan {
	span.MoveTo(e.slot)
	request, _ := new(ptrace.ProtoMarshaler).MarshalTraces(e.request) // it never fails
	e.slot.MoveTo(span.Span)
	return encodedSpan{span.SpanID(), span.service, request}
}

func (s encodedSpan) decode() receivedSpan {
	request, _ := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(s.request) // it has been decoded before
	return receivedSpan{request.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0), s.service}
}

// size is how many spans this one counts as.
func (s receivedSpan) size() int {
	entries := s.Attributes().Len() + s.Events().Len() + s.Links().Len()
	return 1 + (new(ptrace.ProtoMarshaler).SpanSize(s.Span)+entries*entryBytes)/unitBytes
}

// lacksLane reports an arrival at the gateway without a lane's token.
func (s receivedSpan) lacksLane() bool {
	if s.service != shop.Gateway || s.Kind() != ptrace.SpanKindServer {
		return false
	}
	_, named := s.Attributes().Get(string(tracing.Lane))
	return !named
}

func serviceOf(resource pcommon.Resource) shop.Service {
	name, found := resource.Attributes().Get("service.name")
	if !found {
		return "unknown"
	}
	text := name.Str()
	return shop.Service(strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxServiceName)], "")))
}

func checkIDs(request ptrace.Traces) error {
	for _, resource := range request.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				if span.TraceID().IsEmpty() || span.SpanID().IsEmpty() {
					return errBadID
				}
			}
		}
	}
	return nil
}
