package telemetry

import (
	"context"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"
)

// stock is the client behind the stock exporter, and keeps what that would send.
type stock struct{ tracepb.TracesData }

func (*stock) Start(context.Context) error { return nil }
func (*stock) Stop(context.Context) error  { return nil }
func (s *stock) UploadTraces(_ context.Context, spans []*tracepb.ResourceSpans) error {
	s.ResourceSpans = spans
	return nil
}

func record(emit func(trace.Tracer)) []sdktrace.ReadOnlySpan {
	recorder := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	emit(provider.Tracer("scope", trace.WithInstrumentationVersion("1"), trace.WithSchemaURL("schema")))
	return recorder.Ended()
}

func encode(spans []sdktrace.ReadOnlySpan) (*tracepb.TracesData, error) {
	var e encoder
	for _, span := range spans {
		e.add(span)
	}
	var decoded tracepb.TracesData
	return &decoded, proto.Unmarshal(e.take(), &decoded)
}

func drawAttribute(t *rapid.T) attribute.KeyValue {
	key := attribute.Key(rapid.StringN(1, 8, -1).Draw(t, "key"))
	return rapid.OneOf(
		rapid.Map(rapid.String(), key.String),
		rapid.Map(rapid.IntRange(100, 20_000), func(n int) attribute.KeyValue { return key.String(strings.Repeat("x", n)) }),
		rapid.Map(rapid.Bool(), key.Bool),
		rapid.Map(rapid.Int64(), key.Int64),
		rapid.Map(rapid.Float64(), key.Float64),
		rapid.Map(rapid.SliceOf(rapid.String()), key.StringSlice),
		rapid.Map(rapid.SliceOf(rapid.Bool()), key.BoolSlice),
		rapid.Map(rapid.SliceOf(rapid.Int64()), key.Int64Slice),
		rapid.Map(rapid.SliceOf(rapid.Float64()), key.Float64Slice),
	).Draw(t, "attribute")
}

func TestSpansEncodeAsTheStockExporterWouldSendThem(t *testing.T) {
	attributes := rapid.SliceOfN(rapid.Custom(drawAttribute), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		spans := record(func(tracer trace.Tracer) {
			ctx := context.Background()
			for range rapid.IntRange(1, 4).Draw(t, "spans") {
				_, span := tracer.Start(ctx, rapid.String().Draw(t, "name"),
					trace.WithSpanKind(trace.SpanKind(rapid.IntRange(0, 5).Draw(t, "kind"))),
					trace.WithAttributes(attributes.Draw(t, "attributes")...))
				if rapid.Bool().Draw(t, "extras") {
					span.AddEvent("event", trace.WithAttributes(attributes.Draw(t, "event")...))
					span.AddLink(trace.Link{SpanContext: span.SpanContext(), Attributes: attributes.Draw(t, "link")})
				}
				span.SetStatus(codes.Code(rapid.IntRange(0, 2).Draw(t, "code")), "why")
				span.End()
				ctx = trace.ContextWithSpanContext(ctx, span.SpanContext().WithRemote(rapid.Bool().Draw(t, "remote")))
			}
		})
		var theirs stock
		if err := otlptrace.NewUnstarted(&theirs).ExportSpans(context.Background(), spans); err != nil {
			t.Fatal(err)
		}
		ours, err := encode(spans)
		if err != nil || !proto.Equal(ours, &theirs.TracesData) {
			t.Fatalf("error %v\nours  %v\nstock %v", err, ours, &theirs.TracesData)
		}
	})
}

func TestBadUTF8DoesNotSpoilTheBatch(t *testing.T) {
	decoded, err := encode(record(func(tracer trace.Tracer) {
		_, span := tracer.Start(t.Context(), "GET /\xff")
		span.End()
	}))
	if err != nil {
		t.Fatal(err)
	}
	if name := decoded.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans()[0].GetName(); name != "GET /\uFFFD" {
		t.Errorf("name = %q", name)
	}
}

// BenchmarkEncode turns 512 HTTP spans into an export request.
func BenchmarkEncode(b *testing.B) {
	spans := record(func(tracer trace.Tracer) {
		for range 512 {
			_, span := tracer.Start(b.Context(), "POST /orders", trace.WithAttributes(
				attribute.String("http.request.method", "POST"), attribute.String("url.full", "http://127.0.0.1:18080/orders"),
				attribute.String("server.address", "127.0.0.1"), attribute.Int("server.port", 18080),
				attribute.Int("http.response.status_code", 201), attribute.String("retrylab.attempt", "17/2.1")))
			span.End()
		}
	})
	b.Run("retrylab", func(b *testing.B) {
		var e encoder
		for b.Loop() {
			for _, span := range spans {
				e.add(span)
			}
			e.take()
		}
	})
	b.Run("stock", func(b *testing.B) {
		var client stock
		exporter := otlptrace.NewUnstarted(&client)
		for b.Loop() {
			_ = exporter.ExportSpans(b.Context(), spans)
			_, _ = proto.Marshal(&client.TracesData)
		}
	})
}
