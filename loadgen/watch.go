package loadgen

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/report/stall"
)

// watchInterval is the most by which a stall is measured too short.
const watchInterval = 25 * time.Millisecond

// watcher measures the stalls of every process during a round. It times GET /health at each service,
// which meets no fault but waits for the CPU as an order does, and a timer in this process.
type watcher struct {
	generator, gateway, orders, payments stall.Log
	// stop returns once the logs are final.
	stop func()
}

// watchStalls watches until the round's watcher is stopped, or ctx ends.
func (r *Round) watchStalls(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	w, urls := &r.watcher, r.auditor.urls
	w.stop = func() { cancel(); watching.Wait() }
	watching.Go(func() {
		for ctx.Err() == nil {
			due := time.Now().Add(watchInterval)
			time.Sleep(watchInterval)
			w.generator.Record(due)
		}
	})
	watching.Go(func() { pollHealth(ctx, urls.Gateway, &w.gateway) })
	watching.Go(func() { pollHealth(ctx, urls.Orders, &w.orders) })
	if slices.ContainsFunc(r.lanes, func(l *laneRound) bool { return l.settings.Orders.Payment != nil }) {
		watching.Go(func() { pollHealth(ctx, urls.Payments, &w.payments) })
	}
}

func pollHealth(ctx context.Context, url string, log *stall.Log) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(url, "/")+"/health", nil)
	if err != nil {
		return // a round cannot be opened at such a URL either
	}
	transport := new(http.Transport)
	defer transport.CloseIdleConnections()
	for ; ctx.Err() == nil; time.Sleep(watchInterval) {
		due := time.Now()
		response, err := transport.RoundTrip(request)
		if err == nil {
			_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
			_ = response.Body.Close()
		}
		if err == nil || ctx.Err() != nil { // any other error is a crash, which the tallies report
			log.Record(due)
		}
	}
}

// finish stops the watcher and returns what it saw, the generator's own stalls first: during one
// of those, every service seems to stall too.
func (w *watcher) finish() []namedStall {
	if w.stop == nil {
		return nil
	}
	w.stop()
	const why = " stalled for %s (it was suspended, or the machine was overloaded)"
	return slices.Concat(nameStalls("the load generator"+why, w.generator.All()), nameStalls("gateway"+why, w.gateway.All()),
		nameStalls("orders"+why, w.orders.All()), nameStalls("payments"+why, w.payments.All()))
}
