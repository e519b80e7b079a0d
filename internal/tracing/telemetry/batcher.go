package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

const (
	batchDelay = 50 * time.Millisecond
	batchBytes = 256 << 10
)

// batch is an encoded export request. The destinations share it, and none changes the request.
type batch struct {
	request []byte
	spans   int64

	mu               sync.Mutex
	dropped, missing int64
	totals           *losses
}

// losses counts the spans that some destination did not get, and those of them that the lab did not.
type losses struct{ dropped, missing atomic.Int64 }

// lose records that one destination did not get n of the spans. Losses overlap rather than add
// up, so that a span which two destinations miss, or one misses twice, counts once.
func (b *batch) lose(n int64, toLab bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.totals.dropped.Add(max(n-b.dropped, 0))
	b.dropped = max(n, b.dropped)
	if toLab {
		b.totals.missing.Add(max(n-b.missing, 0))
		b.missing = max(n, b.missing)
	}
}

// batcher is the span processor. It never waits for a destination while it holds its lock.
type batcher struct {
	queues []*queue
	losses

	mu      sync.Mutex
	open    encoder
	timer   *time.Timer
	stopped bool
}

func newBatcher(routes []route, log *slog.Logger) *batcher {
	b := &batcher{}
	for _, r := range routes {
		b.queues = append(b.queues, startQueue(r, log))
	}
	return b
}

func (*batcher) OnStart(context.Context, sdktrace.ReadWriteSpan) {}

func (b *batcher) OnEnd(span sdktrace.ReadOnlySpan) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stopped {
		b.dropped.Add(1)
		b.missing.Add(1)
		return
	}
	if b.open.spans == 0 {
		b.timer = time.AfterFunc(batchDelay, b.dispatch)
	}
	if b.open.add(span); b.open.size >= batchBytes {
		b.dispatchLocked()
	}
}

func (b *batcher) dispatch() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dispatchLocked()
}

func (b *batcher) dispatchLocked() {
	if b.open.spans == 0 {
		return
	}
	b.timer.Stop()
	full := &batch{spans: b.open.spans, totals: &b.losses}
	full.request = b.open.take()
	for _, q := range b.queues {
		q.push(full)
	}
}

func (b *batcher) ForceFlush(ctx context.Context) error {
	b.dispatch()
	return b.eachQueue(ctx, (*queue).flush)
}

func (b *batcher) Shutdown(ctx context.Context) error {
	b.mu.Lock()
	b.dispatchLocked()
	b.stopped = true
	b.mu.Unlock()
	return b.eachQueue(ctx, (*queue).close)
}

// eachQueue waits for the queues side by side, so that a slow one takes no time from another.
func (b *batcher) eachQueue(ctx context.Context, wait func(*queue, context.Context) error) error {
	errs := make([]error, len(b.queues))
	var waits sync.WaitGroup
	for i, q := range b.queues {
		waits.Go(func() {
			if err := wait(q, ctx); q.required {
				errs[i] = err
			}
		})
	}
	waits.Wait()
	return errors.Join(errs...)
}
