// Package telemetry gives a service its tracer provider and delivers its spans.
//
// It stands in for the SDK's batch processor, which drops spans without counting them and whose
// flush waits on a dead endpoint. Each span is encoded once, as it ends, and the encoded batches
// are shared by the destinations, each of which has a bounded queue of its own.
package telemetry

import (
	"context"
	"fmt"
	"log/slog"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/retrylab/retrylab/internal/shop"
)

// maxValueLength keeps a caller's long path or User-Agent from filling the queues.
const maxValueLength = 1024

// Options say who is tracing and where the spans go. If OTEL_EXPORTER_OTLP_ENDPOINT or
// OTEL_EXPORTER_OTLP_TRACES_ENDPOINT is set, they go there as well.
type Options struct {
	Service shop.Service
	// OTLP is the base URL of the lab's receiver, or empty.
	OTLP string
	// Sink is a receiver in this process, or nil. It is given export requests in protobuf, from
	// one goroutine, and must not change them.
	Sink func(request []byte) error
	Log  *slog.Logger
}

// Tracing is one service's provider and the queues behind it.
type Tracing struct {
	provider trace.TracerProvider
	batcher  *batcher
}

// Start begins delivering spans. With no destination, the provider only passes context on.
func Start(ctx context.Context, options Options) (*Tracing, error) {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	routes, err := routesOf(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("tracing %s: %w", options.Service, err)
	}
	spans := newBatcher(routes, options.Log)
	if len(routes) == 0 {
		return &Tracing{provider: noop.NewTracerProvider(), batcher: spans}, nil
	}
	// The sampler and the limits are spelled out so that no OTEL_* variable can thin out a trace.
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithSpanProcessor(spans),
		sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.AlwaysSample())),
		sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", string(options.Service)))),
		sdktrace.WithRawSpanLimits(sdktrace.SpanLimits{
			AttributeValueLengthLimit:   maxValueLength,
			AttributeCountLimit:         sdktrace.DefaultAttributeCountLimit,
			EventCountLimit:             sdktrace.DefaultEventCountLimit,
			LinkCountLimit:              sdktrace.DefaultLinkCountLimit,
			AttributePerEventCountLimit: sdktrace.DefaultAttributePerEventCountLimit,
			AttributePerLinkCountLimit:  sdktrace.DefaultAttributePerLinkCountLimit,
		}),
	)
	return &Tracing{provider: provider, batcher: spans}, nil
}

// Provider makes the service's tracers.
func (t *Tracing) Provider() trace.TracerProvider { return t.provider }

// Flush returns once every span that has ended is delivered or counted in Dropped. It gives the
// user's endpoint a second for each request, and no time at all while that endpoint is stalled.
// The error says that it gave up on the lab.
func (t *Tracing) Flush(ctx context.Context) error { return t.batcher.ForceFlush(ctx) }

// Dropped counts the spans that some destination refused, had no room for, or had not taken when a
// flush gave up on it, each span once.
func (t *Tracing) Dropped() int64 { return t.batcher.dropped.Load() }

// Missing counts those of the dropped spans that the lab's own traces lack.
func (t *Tracing) Missing() int64 { return t.batcher.missing.Load() }

// Shutdown flushes and stops. What it could not deliver, and any span that ends later, is dropped.
func (t *Tracing) Shutdown(ctx context.Context) error { return t.batcher.Shutdown(ctx) }
