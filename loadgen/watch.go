package loadgen

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/report/stall"
	"github.com/retrylab/retrylab/internal/shop"
)

// watchInterval is the most by which a stall is measured too short.
const watchInterval = 25 * time.Millisecond

// watcher measures the stalls of every process during a round. It times GET /health at each service,
// which meets no fault but waits for the CPU as an order does, and a timer in this process.
type watcher struct {
	stalls map[shop.Service]*stall.Log
	// stop returns once the logs are final.
	stop func()
}

// watchStalls watches until the round's watcher is stopped, or ctx ends.
func (r *Round) watchStalls(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	r.watcher = watcher{map[shop.Service]*stall.Log{}, func() { cancel(); watching.Wait() }}
	watch := func(service shop.Service, measure func(*stall.Log)) {
		if r.watcher.stalls[service] == nil {
			log := new(stall.Log)
			r.watcher.stalls[service] = log
			watching.Go(func() { measure(log) })
		}
	}
	watch(shop.Loadgen, func(log *stall.Log) {
		for ctx.Err() == nil {
			due := time.Now().Add(watchInterval)
			time.Sleep(watchInterval)
			log.Record(due)
		}
	})
	for _, l := range r.lanes {
		for _, service := range l.services() {
			watch(service, func(log *stall.Log) { pollHealth(ctx, r.auditor.urls.of(service), log) })
		}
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
func (w watcher) finish() []delay {
	if w.stop == nil {
		return nil
	}
	w.stop()
	const why = " stalled for %s (it was suspended, or the machine was overloaded)"
	all := delays("the load generator"+why, w.stalls[shop.Loadgen].All())
	for _, service := range []shop.Service{shop.Gateway, shop.Orders, shop.Payments} {
		if log := w.stalls[service]; log != nil {
			all = append(all, delays(string(service)+why, log.All())...)
		}
	}
	return all
}
