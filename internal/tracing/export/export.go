// Package export sets up a process's OpenTelemetry pipeline. The parts are the stock ones:
//
//	tracer provider → batch processor → OTLP exporter
//
// There is a processor and an exporter for the lab, and another pair for the user's own endpoint.
// The one addition is a count of the spans that do not arrive, which the SDK keeps to itself.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
	"golang.org/x/sync/errgroup"

	"github.com/retrylab/retrylab/internal/shop"
)

// Options say who is tracing. Spans also go to the endpoint that the OTEL_* variables name, if any.
type Options struct {
	Service shop.Service
	// OTLP is the base URL of the lab's receiver, or empty.
	OTLP string
	Log  *slog.Logger
}

// Tracing is one process's tracer provider and the destinations of its spans.
type Tracing struct {
	provider trace.TracerProvider
	// destinations begins with the one that feeds the lab. Under Compose that is the Collector.
	destinations []*destination
}

// Start begins exporting spans. With no destination, the provider only passes context on.
func Start(ctx context.Context, options Options) (*Tracing, error) {
	log := cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	// The provider adds OTEL_RESOURCE_ATTRIBUTES to this.
	process, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(semconv.ServiceName(string(options.Service))))
	if err != nil {
		return nil, fmt.Errorf("tracing %s: %w", options.Service, err)
	}
	t := &Tracing{provider: noop.NewTracerProvider()}
	setup := []sdktrace.TracerProviderOption{sdktrace.WithResource(process), sdktrace.WithRawSpanLimits(spanLimits())}

	if options.OTLP != "" {
		exporter, err := labExporter(ctx, options.OTLP)
		if err != nil {
			return nil, fmt.Errorf("tracing %s: %w", options.Service, err)
		}
		lab := newDestination(exporter, labBatching(), log.With("destination", "the lab"))
		t.destinations = append(t.destinations, lab)
		// This overrides OTEL_TRACES_SAMPLER: the load generator chooses the lab's traces.
		setup = append(setup, sdktrace.WithSpanProcessor(lab), sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.AlwaysSample())))
	}

	switch exporter, err := userExporter(ctx); {
	case errors.Is(err, errExportOff):
	case err != nil: // the variables may be meant for another program, so this does not stop the lab
		log.Warn("no spans will go to OTEL_EXPORTER_OTLP_ENDPOINT", "error", err)
	default:
		user := newDestination(exporter, userBatching(), log.With("destination", "OTEL_EXPORTER_OTLP_ENDPOINT"))
		t.destinations = append(t.destinations, user)
		var processor sdktrace.SpanProcessor = user
		if options.OTLP != "" {
			user.optional, processor = true, withUserSampler(user)
		}
		setup = append(setup, sdktrace.WithSpanProcessor(processor))
	}

	if len(t.destinations) > 0 {
		t.provider = sdktrace.NewTracerProvider(setup...)
	}
	return t, nil
}

// spanLimits are fixed, so that no OTEL_* variable can take attributes out of the lab's pictures.
func spanLimits() sdktrace.SpanLimits {
	return sdktrace.SpanLimits{
		AttributeValueLengthLimit:   1024, // a caller chooses its path and its User-Agent
		AttributeCountLimit:         sdktrace.DefaultAttributeCountLimit,
		EventCountLimit:             sdktrace.DefaultEventCountLimit,
		LinkCountLimit:              sdktrace.DefaultLinkCountLimit,
		AttributePerEventCountLimit: sdktrace.DefaultAttributePerEventCountLimit,
		AttributePerLinkCountLimit:  sdktrace.DefaultAttributePerLinkCountLimit,
	}
}

// Provider makes the process's tracers.
func (t *Tracing) Provider() trace.TracerProvider { return t.provider }

// Flush returns once every span that has ended is delivered or counted in Dropped.
func (t *Tracing) Flush(ctx context.Context) error { return t.each(ctx, (*destination).ForceFlush) }

// Shutdown flushes and stops.
func (t *Tracing) Shutdown(ctx context.Context) error { return t.each(ctx, (*destination).Shutdown) }

// each calls the destinations side by side. The provider would call them in turn, and a slow one
// would use up the time of the next.
func (t *Tracing) each(ctx context.Context, call func(*destination, context.Context) error) error {
	var calls errgroup.Group
	for _, d := range t.destinations {
		calls.Go(func() error { return call(d, ctx) })
	}
	return calls.Wait()
}

// Dropped adds up the spans that each destination refused, had no space for, or had not taken when
// a flush gave up on it.
func (t *Tracing) Dropped() (n int64) {
	for _, d := range t.destinations {
		n += d.dropped.Load()
	}
	return n
}

// Missing counts those of the dropped spans that the lab's own traces lack.
func (t *Tracing) Missing() int64 {
	if len(t.destinations) == 0 {
		return 0
	}
	return t.destinations[0].dropped.Load()
}
