package orders

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

type size struct{ workers, queue lane.Count }

// capacity is a lane's workers, and the queue in which requests wait for one, first come first served.
type capacity struct {
	workers, queue *semaphore.Weighted
	busy, queued   atomic.Int64
}

func newCapacity(s size) *capacity {
	return &capacity{workers: semaphore.NewWeighted(bound(s.workers)), queue: semaphore.NewWeighted(bound(s.queue))}
}

func bound(count lane.Count) int64 {
	if count == lane.Unlimited {
		return math.MaxInt64
	}
	return int64(count)
}

// enter takes a worker. It sheds the request if the queue is full.
func (c *capacity) enter(ctx context.Context, r *server.Request) error {
	if !c.workers.TryAcquire(1) {
		if err := c.wait(ctx, r); err != nil {
			return err
		}
	}
	c.busy.Add(1)
	return nil
}

func (c *capacity) wait(ctx context.Context, r *server.Request) error {
	if !c.queue.TryAcquire(1) {
		r.Tally.Count("shed")
		return shop.Overloaded.Problem("every worker is busy and the queue is full")
	}
	defer c.queue.Release(1)
	c.queued.Add(1)
	defer c.queued.Add(-1)
	defer r.RecordQueued(time.Now())
	return r.Queued(ctx, tracing.Queue, func() error {
		if c.workers.Acquire(ctx, 1) != nil {
			return context.Cause(ctx)
		}
		return nil
	})
}

func (c *capacity) leave() {
	c.busy.Add(-1)
	c.workers.Release(1)
}

func (c *capacity) readGauges(g metrics.Gauges) {
	g.Set("workers_busy", "Requests at work.", float64(c.busy.Load()))
	g.Set("queue_depth", "Requests that wait for a worker.", float64(c.queued.Load()))
}
