package loadgen

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
)

// timeline counts the client's side of a lane second by second. It is safe for concurrent use.
type timeline struct {
	mu      sync.Mutex
	seconds []report.Second
}

// count changes the second that is so long into the round.
func (t *timeline) count(elapsed time.Duration, change func(*report.Second)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := int(max(elapsed, 0) / time.Second)
	for len(t.seconds) <= n {
		t.seconds = append(t.seconds, report.Second{Second: len(t.seconds)})
	}
	change(&t.seconds[n])
}

func (t *timeline) snapshot() []report.Second {
	t.mu.Lock()
	defer t.mu.Unlock()
	return append([]report.Second{}, t.seconds...)
}

// tallies has each process's count of a lane's round.
type tallies map[shop.Service]tally.Tally

// summary adds up the generator's own tally and the services': all of a lane's report but the audit.
func (l *laneRound) summary(t tallies) report.Lane {
	lane := report.Lane{Name: l.name, Settings: l.settings, Timeline: l.timeline.snapshot(), Expect: []report.Expectation{}}
	lane.WrongReferences, lane.Findings, lane.Tested, lane.Untested = []report.Reference{}, []report.GuestFinding{}, []judge.Rule{}, []judge.Rule{}
	client, gateway, orders, payments := l.recorder.Tally(), t[shop.Gateway], t[shop.Orders], t[shop.Payments]
	lane.WastedMs = report.ByService{
		Gateway: int(gateway.Wasted.Milliseconds()), Orders: int(orders.Wasted.Milliseconds()), Payments: int(payments.Wasted.Milliseconds()),
	}
	if workers, end := l.settings.Orders.Workers, time.Duration(l.claims.End); workers > 0 && end > 0 {
		available := float64(workers) * float64(min(end, time.Since(l.claims.Start))) // a round may end early
		lane.WorkersBusy = math.Round(1000*float64(orders.Busy)/available) / 1000
	}
	for _, process := range []tally.Tally{client, gateway, orders, payments} {
		lane.Add(process.Counts)
	}
	lane.Faults = make([]report.Fired, len(l.settings.Faults))
	for i, f := range l.settings.Faults {
		lane.Faults[i] = report.Fired{Kind: f.Kind, At: f.At, Fired: client.Fired[i] + gateway.Fired[i] + orders.Fired[i] + payments.Fired[i]}
	}
	return lane
}

// spread summarises one duration of the intents that have it.
func spread(intents []Intent, of func(*Intent) (time.Duration, bool)) report.Spread {
	durations := make([]time.Duration, 0, len(intents))
	for i := range intents {
		if d, has := of(&intents[i]); has {
			durations = append(durations, d)
		}
	}
	return SpreadOf(durations)
}

// SpreadOf sorts durations and summarises them, to a tenth of a millisecond.
func SpreadOf(durations []time.Duration) report.Spread {
	if len(durations) == 0 {
		return report.Spread{}
	}
	slices.Sort(durations)
	percentile := func(permille int) float64 {
		rank := (len(durations)*permille + 999) / 1000
		return math.Round(durations[rank-1].Seconds()*1e4) / 10
	}
	return report.Spread{P50: percentile(500), P90: percentile(900), P99: percentile(990), P999: percentile(999), Max: percentile(1000)}
}
