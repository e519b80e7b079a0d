//go:build stress

package e2e

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/retrylab/retrylab/internal/shop"
)

var overload = flag.Duration("overload", time.Second, "how long the test of overload asks for 20,000 intents a second")

// Each order takes a second, so that no machine is fast enough.
func TestStressOverloadKeepsMemoryBoundedAndCountsExactAndIsReported(t *testing.T) {
	run := startRound(t, fmt.Sprintf(`
load: {rate: 10000, duration: %s}
defaults: {orders: {work: 1s}, client: {deadline: 3s}}
lanes: [{name: a}, {name: b, client: {attempts: 3}}]`, *overload))
	peaks := run.peaksToTheEnd()
	r := run.wait().report(t)
	wantWarning(t, r, "the load generator fell behind")
	wantExactLedger(t, r, int(10000*overload.Seconds()))
	for _, l := range r.Lanes {
		if l.Created != l.Orders || l.Arrivals.Gateway > l.Attempts || l.Arrivals.Orders > l.Arrivals.Gateway || l.Orders > l.Arrivals.Orders {
			t.Errorf("lane %s: %d attempts, arrivals %+v, %d created, %d orders", l.Name, l.Attempts, l.Arrivals, l.Created, l.Orders)
		}
	}
	for service, limit := range map[shop.Service]int{shop.Loadgen: 500, shop.Gateway: 100, shop.Orders: 100} {
		wantMemoryUnder(t, string(service), peaks[service], limit)
	}
}

// The client gives up early and orders never does, so requests pile up to the fixed caps. On a slow
// machine it is the generator that reaches its cap, and falls behind.
func TestStressTheCapsBoundMemoryAndSpoilTheRoundThatReachesThem(t *testing.T) {
	run := startRound(t, `
load: {rate: 2000, duration: 6s}
faults: [{at: orders, kind: delay, for: 15s, probability: 0.9}]
defaults:
  client: {attempts: 1, pool: {size: 5000}, timeouts: {server: 2s}, propagate: false}
  gateway: {pool: {size: 5000}, deadline: 30s}
  orders: {deadline: 30s, on-cancel: finish}
lanes: [{name: a}]`)
	peaks := run.peaksToTheEnd()
	wantExactLedger(t, wantSpoiled(t, run.wait(), "reached its cap on requests|could not take more connections|could have made"), 12000)
	for service, peak := range peaks {
		wantMemoryUnder(t, string(service), peak, 600)
	}
}

func (r running) peaksToTheEnd() map[shop.Service]int {
	peaks := map[shop.Service]int{}
	for alive := true; alive; time.Sleep(100 * time.Millisecond) {
		for service, pid := range r.pids {
			peaks[service] = max(peaks[service], peakMiB(pid))
		}
		alive = peakMiB(r.pids[shop.Loadgen]) > 0
	}
	return peaks
}

func TestStressARoundThatRanOutOfDescriptorsCannotPass(t *testing.T) {
	t.Parallel()
	together(t, map[string]shop.Service{"the parent": shop.Loadgen, "the gateway": shop.Gateway, "orders": shop.Orders}, func(t *testing.T, service shop.Service) {
		run := startRound(t, `
load: {rate: 50, duration: 5s}
faults: [{at: orders, kind: delay, for: 2s, from: 2s}]
defaults: {client: {pool: {size: 1000, idle: 1s}}, gateway: {pool: {size: 1000, idle: 1s}}}
lanes: [{name: a}]`)
		restrict(t, run.pids[service], unix.RLIMIT_NOFILE, 48)
		r := wantSpoiled(t, run.wait(), string(service)+" (ran out of sockets|could not take more connections).*ulimit -n")
		wantExactLedger(t, r, 250)
	})
}
