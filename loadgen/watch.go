package loadgen

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/report/stall"
	"github.com/retrylab/retrylab/internal/shop"
)

// watchInterval is the most by which a stall is measured too short.
const watchInterval = 25 * time.Millisecond

// Watcher measures the stalls of every process. It times GET /health at each service, which meets
// no fault but waits for the CPU as an order does, and a timer in this process. Its zero value is
// stopped. Only one goroutine at a time may start or stop it.
type Watcher struct {
	generator, gateway, orders, payments stall.Log
	stop                                 func() // nil while it is stopped
}

// Watch starts a watcher, unless it is running. It watches until it is stopped, or ctx ends.
func (g *Generator) Watch(ctx context.Context, w *Watcher, payments bool) {
	if w.stop != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup

	w.stop = func() { cancel(); watching.Wait() }
	watching.Go(func() {
		for ctx.Err() == nil {
			due := time.Now().Add(watchInterval)
			time.Sleep(watchInterval)
			w.generator.Record(due)
		}
	})
	watching.Go(func() { g.pollHealth(ctx, shop.Gateway, &w.gateway) })
	watching.Go(func() { g.pollHealth(ctx, shop.Orders, &w.orders) })
	if payments {
		watching.Go(func() { g.pollHealth(ctx, shop.Payments, &w.payments) })
	}
}

func (g *Generator) pollHealth(ctx context.Context, service shop.Service, log *stall.Log) {
	prober := newAuditor(g.auditor.urls) // with a connection that no other request takes
	defer prober.client.CloseIdleConnections()
	for ; ctx.Err() == nil; time.Sleep(watchInterval) {
		due := time.Now()
		_, err := prober.exchange(ctx, request{service: service, route: "GET /health"})
		if err == nil || ctx.Err() != nil { // any other error is a crash, which the tallies report
			log.Record(due)
		}
	}
}

// Stop returns once the logs are final.
func (w *Watcher) Stop() {
	if w.stop != nil {
		w.stop()
		w.stop = nil
	}
}

// seen returns the stalls so far, the generator's own first: during one of those, every service
// seems to stall too.
func (w *Watcher) seen() []namedStall {
	const why = " stalled for %s (it was suspended, or the machine was overloaded)"
	return slices.Concat(nameStalls("the load generator"+why, w.generator.All()), nameStalls("gateway"+why, w.gateway.All()),
		nameStalls("orders"+why, w.orders.All()), nameStalls("payments"+why, w.payments.All()))
}
