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
	// entryBytes is about what an attribute, an event or a link takes in memory, beside its content.
	entryBytes = 32
)

var errBadID = errors.New("a span needs a trace id of 16 bytes and a span id of 8")

// storedSpan is a span as it was received, with the service that sent it. Nothing changes it.
type storedSpan struct {
	ptrace.Span
	service shop.Service
}

// size is how many spans this one counts as.
func (s storedSpan) size() int {
	entries := s.Attributes().Len() + s.Events().Len() + s.Links().Len()
	return 1 + (new(ptrace.ProtoMarshaler).SpanSize(s.Span)+entries*entryBytes)/unitBytes
}

// lacksLane reports an arrival at the gateway without a lane's token.
func (s storedSpan) lacksLane() bool {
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
