package export

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// labExporter sets every option that the exporter would otherwise take from the environment, so
// that the user's headers, certificates and proxy play no part in what goes to the lab.
func labExporter(ctx context.Context, receiver string) (sdktrace.SpanExporter, error) {
	if !isHTTPURL(receiver) {
		return nil, fmt.Errorf("the lab's receiver %q is not a URL such as http://127.0.0.1:4318", receiver)
	}
	endpoint, err := url.JoinPath(receiver, "v1", "traces")
	if err != nil {
		return nil, err
	}
	return otlptracehttp.New(ctx,
		otlptracehttp.WithEndpointURL(endpoint),
		otlptracehttp.WithHeaders(nil),
		otlptracehttp.WithTLSClientConfig(nil),
		otlptracehttp.WithEncoding(otlptracehttp.EncodingProtobuf),
		otlptracehttp.WithCompression(otlptracehttp.NoCompression),
		otlptracehttp.WithHTTPClient(&http.Client{Transport: &http.Transport{}, Timeout: 10 * time.Second}),
		otlptracehttp.WithRetry(quickRetries()),
	)
}

// labBatching is sooner and larger than the SDK's 5 s and 2,048 spans: the lab draws traces as they
// happen, and a process can end tens of thousands of spans a second.
func labBatching() sdktrace.BatchSpanProcessorOptions {
	return sdktrace.BatchSpanProcessorOptions{
		MaxQueueSize: 16_384, MaxExportBatchSize: 512, BatchTimeout: 50 * time.Millisecond, ExportTimeout: 30 * time.Second,
	}
}

// quickRetries replaces the exporters' first wait of 5 s, which is longer than many rounds.
func quickRetries() otlptracehttp.RetryConfig {
	return otlptracehttp.RetryConfig{
		Enabled: true, InitialInterval: 50 * time.Millisecond, MaxInterval: time.Second, MaxElapsedTime: 10 * time.Second,
	}
}

func isHTTPURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}
