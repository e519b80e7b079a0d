package proxy

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

func TestSpansJoinTheCallersTraceAndHoldNoSecret(t *testing.T) {
	t.Parallel()
	const trace, parent = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	recorder := tracetest.NewSpanRecorder()
	p := faults(1, "POST", "{kind: reset}")
	p.Tracer = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).Tracer(TracerName)
	passedOn := make(chan string, 1)
	g := start(t, func(w http.ResponseWriter, r *http.Request) {
		passedOn <- r.Header.Get("Traceparent")
		fmt.Fprint(w, "s3cret")
	}, p)
	_, line := g.post("/hooks/s3cret0123456789abc?token=s3cret", "s3cret", "Traceparent", "00-"+trace+"-"+parent+"-01",
		"Authorization", "Bearer s3cret", "Idempotency-Key", "s3cret", "User-Agent", "s3cret")

	spans := recorder.Ended()
	if len(spans) != 2 {
		t.Fatalf("%d spans", len(spans))
	}
	client, server := spans[0], spans[1]
	if server.Parent().SpanID().String() != parent || !client.Parent().Equal(server.SpanContext()) || line.TraceID != trace ||
		<-passedOn != "00-"+trace+"-"+client.SpanContext().SpanID().String()+"-01" {
		t.Error("the spans do not form one chain from the caller to the upstream")
	}
	shown := fmt.Sprintf("%s %#v", line, line)
	for _, span := range spans {
		shown += span.Name() + span.Status().Description
		for _, a := range span.Attributes() {
			shown += fmt.Sprintf(" %s=%s", a.Key, a.Value.String())
		}
	}
	if strings.Contains(shown, "s3cret") || !strings.Contains(shown, "fault.kind=reset") || !strings.Contains(shown, "error.type=connection-closed") {
		t.Error(shown)
	}
}
