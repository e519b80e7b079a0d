package server

import (
	"context"
	"sync"
)

// barrier admits a round's POSTs until it is closed, and knows which are in flight.
type barrier struct {
	closed, dropping       context.Context // they end with close and dropQueued
	markClosed, dropQueued context.CancelFunc

	mu       sync.Mutex
	inFlight map[*Request]struct{}
	empty    chan struct{} // closed once the barrier is, and no request is in flight
}

func newBarrier() *barrier {
	b := &barrier{inFlight: map[*Request]struct{}{}, empty: make(chan struct{})}
	b.closed, b.markClosed = context.WithCancel(context.Background())
	b.dropping, b.dropQueued = context.WithCancel(context.Background())
	return b
}

// enter reports whether the request is admitted. If so, it must leave.
func (b *barrier) enter(r *Request) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed.Err() != nil {
		return false
	}
	b.inFlight[r] = struct{}{}
	return true
}

func (b *barrier) leave(r *Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.inFlight, r)
	if len(b.inFlight) == 0 && b.closed.Err() != nil {
		close(b.empty)
	}
}

// close refuses later requests. With a cause, it also cuts off those in flight.
func (b *barrier) close(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if cause != nil {
		for r := range b.inFlight {
			r.cancel(cause)
		}
	}
	if b.closed.Err() == nil && len(b.inFlight) == 0 {
		close(b.empty)
	}
	b.markClosed()
}

// drain closes the barrier as close does, and returns once no request is in flight.
func (b *barrier) drain(ctx context.Context, cause error) error {
	b.close(cause)
	select {
	case <-b.empty:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
