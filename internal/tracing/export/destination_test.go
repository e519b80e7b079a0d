package export

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// fakeExporter lets a test decide how long each batch takes and whether it arrives.
type fakeExporter struct {
	answer    func() (time.Duration, error)
	stopped   chan struct{}
	stop      atomic.Bool
	delivered atomic.Int64
}

func (e *fakeExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	delay, err := e.answer()
	select {
	case <-time.After(delay):
	case <-ctx.Done():
		return ctx.Err()
	case <-e.stopped:
		return errors.New("stopped")
	}
	if err == nil {
		e.delivered.Add(int64(len(spans)))
	}
	return err
}

func (e *fakeExporter) Shutdown(context.Context) error {
	if !e.stop.Swap(true) {
		close(e.stopped)
	}
	return nil
}

func startFake(t *testing.T, batching sdktrace.BatchSpanProcessorOptions, answer func() (time.Duration, error)) (*Tracing, *fakeExporter) {
	exporter := &fakeExporter{answer: answer, stopped: make(chan struct{})}
	d := newDestination(exporter, batching, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { _ = d.Shutdown(context.Background()) })
	return &Tracing{sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(d)), []*destination{d}}, exporter
}

func after(delay time.Duration) func() (time.Duration, error) {
	return func() (time.Duration, error) { return delay, nil }
}

func TestSpansArriveSoonWithoutAFlush(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tracing, exporter := startFake(t, labBatching(), after(0))
		for i := range int64(3) {
			emit(tracing, 1)
			time.Sleep(100 * time.Millisecond)
			want(t, "delivered", exporter.delivered.Load(), i+1)
		}
	})
}

func TestASilentDestinationIsWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tracing, _ := startFake(t, labBatching(), after(time.Hour))
		emit(tracing, 1)
		time.Sleep(time.Second)
		began := time.Now()
		for range 3 {
			emit(tracing, 1)
			_ = tracing.Flush(t.Context())
		}
		if waited := time.Since(began); waited > flushTimeout {
			t.Errorf("three flushes took %v", waited)
		}
		want(t, "dropped", tracing.Dropped(), 4)
	})
}

func TestAnOptionalDestinationLeavesACrashHalfItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tracing, _ := startFake(t, labBatching(), after(time.Hour))
		tracing.destinations[0].optional = true
		emit(tracing, 1)
		time.Sleep(100 * time.Millisecond) // the export begins
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		began := time.Now()
		_ = tracing.Flush(ctx)
		if waited := time.Since(began); waited > time.Second {
			t.Errorf("the flush took %v, want at most 1s", waited)
		}
		want(t, "dropped", tracing.Dropped(), 1)
	})
}

func TestEverySpanIsDeliveredOrCountedOnce(t *testing.T) {
	for seed := range uint64(50) {
		synctest.Test(t, func(t *testing.T) {
			load, faults := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 1))
			batching := labBatching()
			batching.MaxQueueSize, batching.MaxExportBatchSize = 20, 8
			tracing, exporter := startFake(t, batching, func() (time.Duration, error) {
				return 0, []error{nil, errors.New("refused")}[faults.IntN(2)]
			})
			ended := 0
			for range 10 {
				n := load.IntN(60)
				emit(tracing, n)
				ended += n
				time.Sleep(time.Duration(load.IntN(100)) * time.Millisecond)
			}
			flush(t, tracing)
			want(t, "delivered and dropped", exporter.delivered.Load()+tracing.Dropped(), int64(ended))
		})
	}
}
