package server

import (
	"context"
	"sync"
)

// gate lets a round's requests in until it is sealed, and knows which are inside.
type gate struct {
	// sealed ends when the gate closes, with the reason as its cause.
	sealed context.Context
	close  context.CancelCauseFunc
	// dropping ends when the requests that wait for their turn are to be cut off.
	dropping   context.Context
	dropQueued context.CancelFunc

	mu     sync.Mutex
	inside map[*visit]struct{}
	empty  chan struct{} // closed once the gate is sealed and nobody is inside
}

func newGate() *gate {
	g := &gate{inside: map[*visit]struct{}{}, empty: make(chan struct{})}
	g.sealed, g.close = context.WithCancelCause(context.Background())
	g.dropping, g.dropQueued = context.WithCancel(context.Background())
	return g
}

// admit runs serve with v inside, unless the gate is sealed.
func (g *gate) admit(v *visit, serve func()) bool {
	g.mu.Lock()
	open := g.sealed.Err() == nil
	if open {
		g.inside[v] = struct{}{}
	}
	g.mu.Unlock()
	if open {
		defer g.leave(v)
		serve()
	}
	return open
}

func (g *gate) leave(v *visit) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.inside, v)
	if len(g.inside) == 0 && g.sealed.Err() != nil {
		close(g.empty)
	}
}

// seal refuses later requests. Those inside go on.
func (g *gate) seal(cause Cause) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sealed.Err() != nil {
		return
	}
	g.close(cause)
	if len(g.inside) == 0 {
		close(g.empty)
	}
}

// evict seals the gate and gives up the requests at work as well.
func (g *gate) evict(cause Cause) {
	g.seal(cause)
	g.mu.Lock()
	defer g.mu.Unlock()
	for v := range g.inside {
		v.cancel(cause)
	}
}

// drained waits until a sealed gate has nobody inside.
func (g *gate) drained(ctx context.Context) error {
	select {
	case <-g.empty:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
