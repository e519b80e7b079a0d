package export

import (
	"context"
	"log/slog"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/time/rate"
)

const (
	// A flush gives up on a destination that has taken nothing for so long.
	flushTimeout         = 5 * time.Second
	optionalFlushTimeout = 3 * time.Second
	// flushSlots is extra space in the SDK's queue, where each waiting flush takes the place of a span.
	flushSlots = 1024
)

// destination is the SDK's batch processor, with a count of the spans that go in and do not arrive.
type destination struct {
	sdktrace.SpanProcessor
	exporter  sdktrace.SpanExporter
	queueSize int64
	// optional means that the lab does not depend on it, so it must not hold up a round.
	optional bool
	log      *slog.Logger
	warnings rate.Sometimes
	dropped  atomic.Int64

	mu sync.Mutex
	// Spans leave the queue in order, so three positions tell the state of them all.
	queued   int64 // handed to the batch processor
	exported int64 // handed on to the exporter, and answered or failed
	counted  int64 // known to be delivered, or added to dropped
	// waitingSince is when the exporter began to wait for a delivery. It is zero when all is well.
	waitingSince time.Time
}

func newDestination(exporter sdktrace.SpanExporter, batching sdktrace.BatchSpanProcessorOptions, log *slog.Logger) *destination {
	d := &destination{exporter: exporter, queueSize: int64(batching.MaxQueueSize), log: log, warnings: rate.Sometimes{Interval: time.Minute}}
	d.SpanProcessor = sdktrace.NewBatchSpanProcessor(countingExporter{exporter, d},
		sdktrace.WithMaxQueueSize(batching.MaxQueueSize+flushSlots),
		sdktrace.WithMaxExportBatchSize(batching.MaxExportBatchSize),
		sdktrace.WithBatchTimeout(batching.BatchTimeout),
		sdktrace.WithExportTimeout(batching.ExportTimeout),
	)
	return d
}

// OnEnd drops a span itself when the queue is full, since the SDK would do so without a count.
func (d *destination) OnEnd(span sdktrace.ReadOnlySpan) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.queued-d.exported >= d.queueSize {
		d.dropped.Add(1)
		return
	}
	d.queued++
	d.SpanProcessor.OnEnd(span) // it never blocks
}

// ForceFlush counts as dropped what it could not deliver in time, though that may still arrive.
func (d *destination) ForceFlush(ctx context.Context) error {
	d.mu.Lock()
	owed, timeout := d.queued, d.timeToFlush(ctx)
	d.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := d.SpanProcessor.ForceFlush(ctx)

	d.mu.Lock()
	late := d.countUpTo(owed)
	d.dropped.Add(late)
	d.mu.Unlock()
	if late == 0 {
		return nil
	}
	d.warn(err)
	return err
}

// timeToFlush is zero or less for a destination that has long been silent, so it is waited for once.
func (d *destination) timeToFlush(ctx context.Context) time.Duration {
	timeout := flushTimeout
	if d.optional {
		timeout = optionalFlushTimeout
		// A process that is crashing has little time, and its lesson depends on how long it is down.
		if deadline, ok := ctx.Deadline(); ok {
			timeout = min(timeout, time.Until(deadline)/2)
		}
	}
	if !d.waitingSince.IsZero() {
		timeout -= time.Since(d.waitingSince)
	}
	return timeout
}

// Shutdown flushes, and then abandons whatever is left.
func (d *destination) Shutdown(ctx context.Context) error {
	err := d.ForceFlush(ctx)
	now, cancel := context.WithCancel(ctx)
	cancel()
	// Both report only that their context has ended.
	_ = d.exporter.Shutdown(now)
	_ = d.SpanProcessor.Shutdown(now)
	return err
}

// countUpTo marks the spans up to a position as counted, and says how many were not counted before.
func (d *destination) countUpTo(position int64) int64 {
	n := max(position-d.counted, 0)
	d.counted += n
	return n
}

func (d *destination) warn(err error) {
	d.warnings.Do(func() { d.log.Warn("spans are being dropped", "error", err) })
}

// countingExporter tells its destination what came of each batch.
type countingExporter struct {
	sdktrace.SpanExporter
	destination *destination
}

// ExportSpans logs a failure and does not return it, because the SDK would print every one.
func (e countingExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	d := e.destination
	d.mu.Lock()
	if d.waitingSince.IsZero() {
		d.waitingSince = time.Now()
	}
	d.mu.Unlock()

	err := e.SpanExporter.ExportSpans(ctx, spans)
	size := int64(len(spans))
	lost := spansLost(err, size)

	d.mu.Lock()
	d.exported += size
	d.dropped.Add(min(lost, d.countUpTo(d.exported)))
	if lost < size || d.exported == d.queued {
		d.waitingSince = time.Time{}
	}
	d.mu.Unlock()
	if lost > 0 {
		d.warn(err)
	}
	return nil
}

// partialSuccess reads the exporters' message, since the type of that error is internal.
var partialSuccess = regexp.MustCompile(`(?s)^traces export: OTLP partial success: .*\((\d+) spans rejected\)$`)

func spansLost(err error, sent int64) int64 {
	if err == nil {
		return 0
	}
	if match := partialSuccess.FindStringSubmatch(err.Error()); match != nil {
		rejected, _ := strconv.ParseInt(match[1], 10, 64) // it was printed from an int64
		return min(rejected, sent)
	}
	return sent
}
