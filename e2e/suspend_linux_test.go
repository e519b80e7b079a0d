//go:build stress

package e2e

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
)

var suspension = flag.Duration("suspension", 4*time.Second, "how long the tests suspend a process")

func suspend(t *testing.T, pids []int) {
	send(t, syscall.SIGSTOP, pids...)
	time.Sleep(*suspension)
	send(t, syscall.SIGCONT, pids...)
}

func TestStressASuspensionIsReportedAndLeavesTheLedgerExact(t *testing.T) {
	t.Parallel()
	together(t, map[string][]shop.Service{
		"the parent": {shop.Loadgen}, "the gateway": {shop.Gateway}, "orders": {shop.Orders}, "all": {shop.Loadgen, shop.Gateway, shop.Orders},
	}, func(t *testing.T, services []shop.Service) {
		seconds := int(suspension.Seconds()) + 2
		run := startRound(t, fmt.Sprintf(`
load: {rate: 10, duration: %ds}
lanes: [{name: a, orders: {work: 200ms}, client: {attempts: 2, timeouts: {server: 2s}}}]`, seconds))
		var pids []int
		for _, service := range services {
			pids = append(pids, run.pids[service])
		}
		suspend(t, pids)
		// While the load generator is suspended, it cannot tell whether the services are too.
		name := strings.Replace(string(services[0]), string(shop.Loadgen), "the load generator", 1)
		r := wantSpoiled(t, run.wait(), "^"+name+" stalled for ")
		wantExactLedger(t, r, 10*seconds)
	})
}

func TestStressASuspensionOfTheLabOrOfItsServicesSpoilsNoLaterRound(t *testing.T) {
	t.Parallel()
	together(t, map[string]bool{"the services": false, "all": true}, func(t *testing.T, all bool) {
		l := startLabProcess(t)
		pids := slices.Collect(maps.Values(childrenOf(l.pid)))
		if all {
			pids = append(pids, l.pid)
		}
		suspend(t, pids)
		spoiled := l.latest().Round + 2
		eventually(t, "a later round passes", func() bool { r := l.latest(); return r.Round > spoiled && r.Passed })
		wantExactLedger(t, l.latest(), 5)
	})
}

// The system wakes a stopped process whose group has lost its parent.
func TestStressASuspendedServiceDoesNotOutliveAKilledParent(t *testing.T) {
	t.Parallel()
	run := startRound(t, "load: {rate: 10, duration: 10m}\nlanes: [{name: a}]")
	orders := run.pids[shop.Orders]
	send(t, syscall.SIGSTOP, orders)
	eventually(t, "orders has stopped", func() bool { return stopped(orders) })
	send(t, syscall.SIGKILL, run.pids[shop.Loadgen])
	run.wait()
	eventually(t, "orders is gone", func() bool { return peakMiB(orders) == 0 })
}
