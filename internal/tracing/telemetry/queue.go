package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// requestBytes bounds how many waiting batches travel as one request, which is how a distant
// endpoint keeps up.
const requestBytes = 1 << 20

var (
	errQueueFull = errors.New("it takes spans more slowly than they are made")
	errStalled   = errors.New("it does not answer")
)

// queue holds the batches that one destination has yet to get, and sends them in order.
type queue struct {
	route
	log      *slog.Logger
	warnings rate.Sometimes
	wake     chan struct{}
	stop     context.CancelFunc
	stopped  chan struct{}
	// stalled is set by a flush that gave up, and cleared by the next delivery.
	stalled atomic.Bool
	overrun atomic.Bool
	// sending is when the request that is on its way was begun, or nil.
	sending atomic.Pointer[time.Time]

	mu      sync.Mutex
	waiting []entry // the first ones may be on their way
	bytes   int
}

type entry struct {
	*batch
	settled chan struct{} // closed once the batch is delivered or lost
}

func startQueue(r route, log *slog.Logger) *queue {
	ctx, stop := context.WithCancel(context.Background())
	q := &queue{
		route: r, log: log, warnings: rate.Sometimes{Interval: time.Minute},
		wake: make(chan struct{}, 1), stop: stop, stopped: make(chan struct{}),
	}
	go q.run(ctx)
	return q
}

// push never waits, not even for the log.
func (q *queue) push(b *batch) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.bytes+len(b.request) > q.capacity {
		b.lose(b.spans, q.toLab)
		q.overrun.Store(true)
		return
	}
	q.waiting = append(q.waiting, entry{b, make(chan struct{})})
	q.bytes += len(b.request)
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *queue) run(ctx context.Context) {
	defer close(q.stopped)
	defer q.release()
	for {
		if entries := q.next(); len(entries) > 0 {
			q.deliver(ctx, entries)
			continue
		}
		if ctx.Err() != nil {
			return
		}
		select {
		case <-q.wake:
		case <-ctx.Done():
		}
	}
}

func (q *queue) next() []entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	n, size := 0, 0
	for n < len(q.waiting) && size < requestBytes {
		size += len(q.waiting[n].request)
		n++
	}
	return slices.Clone(q.waiting[:n])
}

func (q *queue) deliver(ctx context.Context, entries []entry) {
	// Export requests laid end to end are one export request.
	request := slices.Clip(entries[0].request)
	for _, e := range entries[1:] {
		request = append(request, e.request...)
	}
	err := ctx.Err()
	if err == nil {
		q.sending.Store(new(time.Now()))
		err = q.send(ctx, request)
		q.sending.Store(nil)
	}
	if err != nil && ctx.Err() != nil {
		err = errStalled // which is why it was stopped with spans to send
	}
	if err == nil {
		q.stalled.Store(false)
	}
	lost := spansLost(err)
	if q.overrun.Swap(false) && err == nil {
		err = errQueueFull
	}
	if err != nil {
		q.warnings.Do(func() { q.log.Warn("spans are being dropped", "destination", q.name, "error", err) })
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range entries {
		e.lose(min(lost, e.spans), q.toLab)
		lost -= min(lost, e.spans)
		close(e.settled)
	}
	q.waiting = slices.Delete(q.waiting, 0, len(entries))
	q.bytes -= len(request)
}

// flush waits until all that is queued now has been delivered or lost. If it gives up, what is
// queued counts as lost, though it is still sent if the destination recovers.
func (q *queue) flush(ctx context.Context) error {
	q.mu.Lock()
	owed := slices.Clone(q.waiting)
	q.mu.Unlock()
	if len(owed) == 0 {
		return nil
	}
	err := q.await(ctx, owed[len(owed)-1])
	if err == nil {
		return nil
	}
	for _, e := range owed {
		select {
		case <-e.settled:
		default:
			e.lose(e.spans, q.toLab)
		}
	}
	return fmt.Errorf("sending spans to %s: %w", q.name, err)
}

// await gives up once one request has gone unanswered for the route's patience. It waits only
// once for a stalled destination that is not required.
func (q *queue) await(ctx context.Context, last entry) error {
	for q.required || !q.stalled.Load() {
		left := q.patience
		if began := q.sending.Load(); began != nil {
			left -= time.Since(*began)
		}
		if left <= 0 {
			q.stalled.Store(true)
			break
		}
		select {
		case <-last.settled:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(left):
		}
	}
	return errStalled
}

func (q *queue) close(ctx context.Context) error {
	err := q.flush(ctx)
	q.stop()
	select {
	case <-q.stopped:
	case <-ctx.Done():
	}
	return err
}
