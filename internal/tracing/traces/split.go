package traces

import (
	"errors"
	"unique"

	"go.opentelemetry.io/otel/trace"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/attr"
)

// Fields of opentelemetry/proto/trace/v1/trace.proto.
const (
	requestResourceSpans = 1
	resourceSpansSource  = 1
	resourceSpansScopes  = 2
	scopeSpansSpans      = 2
	spanTraceID          = 1
	spanSpanID           = 2
	spanName             = 5
	spanKind             = 6
	spanAttributes       = 9
	attributeKey         = 1
)

const (
	maxServiceName = 64
	// maxNesting is far more than any attribute needs, and far less than would strain the stack.
	maxNesting = 64
)

var errBadID = errors.New("a span needs a trace id of 16 bytes and a span id of 8")

// wireSpan is a span still encoded, with the little that the store must know of it.
type wireSpan struct {
	trace   trace.TraceID
	id      trace.SpanID
	service unique.Handle[string]
	encoded []byte
	audit   bool
	outline bool // an intent's root or its audit
	// stray is an arrival at the gateway that belongs to no lane, as one without a valid token does.
	stray  bool
	repeat bool
}

// split finds the spans of an export request without decoding their attributes.
func split(request []byte) ([]wireSpan, error) {
	const usualSpanBytes = 200
	spans := make([]wireSpan, 0, len(request)/usualSpanBytes)
	err := each(request, requestResourceSpans, func(resourceSpans []byte) error {
		service, err := serviceOf(resourceSpans)
		if err != nil {
			return err
		}
		return each(resourceSpans, resourceSpansScopes, func(scopeSpans []byte) error {
			return each(scopeSpans, scopeSpansSpans, func(encoded []byte) error {
				spans = append(spans, wireSpan{service: service, encoded: encoded})
				return spans[len(spans)-1].identify()
			})
		})
	})
	return spans, err
}

func (s *wireSpan) identify() error {
	arrival := false
	err := fields(s.encoded, func(number protowire.Number, value []byte) error {
		switch {
		case number == spanTraceID && len(value) == len(s.trace):
			s.trace = trace.TraceID(value)
		case number == spanSpanID && len(value) == len(s.id):
			s.id = trace.SpanID(value)
		case number == spanName:
			s.audit = string(value) == attr.Audit
			s.outline = s.audit || string(value) == attr.PlaceOrder
		case number == spanKind:
			kind, _ := protowire.ConsumeVarint(value)
			arrival = kind == uint64(tracepb.Span_SPAN_KIND_SERVER)
		}
		return nil
	})
	s.stray = arrival && s.service.Value() == string(shop.Gateway) && !namesLane(s.encoded)
	if err == nil && (!s.trace.IsValid() || !s.id.IsValid()) {
		return errBadID
	}
	return err
}

func namesLane(span []byte) (found bool) {
	_ = each(span, spanAttributes, func(attribute []byte) error { // a malformed span names none
		return each(attribute, attributeKey, func(key []byte) error {
			found = found || string(key) == string(attr.Lane)
			return nil
		})
	})
	return found
}

func serviceOf(resourceSpans []byte) (unique.Handle[string], error) {
	name := "unknown"
	err := each(resourceSpans, resourceSpansSource, func(encoded []byte) error {
		var resource resourcepb.Resource
		err := decode(encoded, &resource)
		for _, pair := range resource.GetAttributes() {
			if pair.GetKey() == "service.name" {
				name = pair.GetValue().GetStringValue()
			}
		}
		return err
	})
	if len(name) > maxServiceName {
		name = string([]rune(name[:maxServiceName]))
	}
	return unique.Make(name), err
}

func decode(encoded []byte, into proto.Message) error {
	return proto.UnmarshalOptions{RecursionLimit: maxNesting, DiscardUnknown: true}.Unmarshal(encoded, into)
}

// each visits the values of one repeated field.
func each(message []byte, wanted protowire.Number, visit func([]byte) error) error {
	return fields(message, func(number protowire.Number, value []byte) error {
		if number != wanted {
			return nil
		}
		return visit(value)
	})
}

// fields visits the fields of a message. A number comes as it is encoded.
func fields(message []byte, visit func(protowire.Number, []byte) error) error {
	for len(message) > 0 {
		number, kind, n := protowire.ConsumeTag(message)
		if n < 0 {
			return protowire.ParseError(n)
		}
		message = message[n:]
		var value []byte
		if kind == protowire.BytesType {
			value, n = protowire.ConsumeBytes(message)
		} else if n = protowire.ConsumeFieldValue(number, kind, message); n >= 0 {
			value = message[:n]
		}
		if n < 0 {
			return protowire.ParseError(n)
		}
		if err := visit(number, value); err != nil {
			return err
		}
		message = message[n:]
	}
	return nil
}
