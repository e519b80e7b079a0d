package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

var errExportOff = errors.New("the OTEL_* variables ask for no export")

// userExporter makes the exporter that the standard variables ask for. The exporter itself reads
// the endpoint, headers, certificates, compression and timeout. Contrib's autoexport makes the same
// choice, but links the exporters of metrics and logs, and sends to localhost if no endpoint is set.
func userExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	endpoint := otlpVariable("ENDPOINT")
	exporters := strings.Split(strings.ReplaceAll(cmp.Or(variable("OTEL_TRACES_EXPORTER"), "otlp"), " ", ""), ",")
	switch {
	case endpoint == "" || variable("OTEL_SDK_DISABLED") == "true" || slices.Contains(exporters, "none"):
		return nil, errExportOff
	case !slices.Contains(exporters, "otlp"):
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, and retrylab has only otlp", exporters)
	case !isHTTPURL(endpoint):
		return nil, errors.New("it must be a URL such as http://localhost:4318, or http://localhost:4317 for gRPC")
	}
	switch protocol := otlpVariable("PROTOCOL"); protocol {
	case "", "http/protobuf", "http/json":
		return otlptracehttp.New(ctx, otlptracehttp.WithRetry(quickRetries()))
	case "grpc":
		return otlptracegrpc.New(ctx, otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig(quickRetries())))
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q; use grpc, http/protobuf or http/json", protocol)
	}
}

// userBatching is the lab's, but for what the OTEL_BSP_* variables set.
func userBatching() sdktrace.BatchSpanProcessorOptions {
	b := labBatching()
	b.MaxQueueSize = cmp.Or(positive("OTEL_BSP_MAX_QUEUE_SIZE"), b.MaxQueueSize)
	b.MaxExportBatchSize = min(cmp.Or(positive("OTEL_BSP_MAX_EXPORT_BATCH_SIZE"), b.MaxExportBatchSize), b.MaxQueueSize)
	b.BatchTimeout = cmp.Or(time.Duration(positive("OTEL_BSP_SCHEDULE_DELAY"))*time.Millisecond, b.BatchTimeout)
	b.ExportTimeout = cmp.Or(time.Duration(positive("OTEL_BSP_EXPORT_TIMEOUT"))*time.Millisecond, b.ExportTimeout)
	return b
}

// userSampler applies OTEL_TRACES_SAMPLER to one processor, while the lab still gets every span.
type userSampler struct {
	sdktrace.SpanProcessor
	// decider exports nothing. Only a provider can make the sampler that the variable describes.
	decider trace.Tracer
}

func withUserSampler(next sdktrace.SpanProcessor) userSampler {
	return userSampler{next, sdktrace.NewTracerProvider().Tracer("")}
}

// OnEnd asks whether a root with this trace id would be sampled. Every process gets the same
// answer, so a trace is exported whole or not at all.
func (s userSampler) OnEnd(span sdktrace.ReadOnlySpan) {
	noParent := trace.SpanContext{}.WithTraceID(span.SpanContext().TraceID())
	_, root := s.decider.Start(trace.ContextWithSpanContext(context.Background(), noParent), "")
	root.End()
	if root.SpanContext().IsSampled() {
		s.SpanProcessor.OnEnd(span)
	}
}

func variable(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(name))) }

func otlpVariable(setting string) string {
	return cmp.Or(variable("OTEL_EXPORTER_OTLP_TRACES_"+setting), variable("OTEL_EXPORTER_OTLP_"+setting))
}

// positive gives 0 for a variable that is not a positive number, which the standard says to ignore.
func positive(name string) int {
	n, err := strconv.ParseInt(variable(name), 10, 32)
	if err != nil {
		return 0
	}
	return max(int(n), 0)
}
