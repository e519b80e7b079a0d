package loadgen

import (
	"math"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
)

// figures is the client's side of a lane's report, kept up as the intents go.
type figures struct {
	metrics *metrics.Lane
	mu      sync.Mutex
	lane    report.Lane
}

// second returns the timeline's entry for a time into the round. The caller holds mu.
func (f *figures) second(elapsed time.Duration) *report.Second {
	n := int(max(elapsed, 0) / time.Second)
	for len(f.lane.Timeline) <= n {
		f.lane.Timeline = append(f.lane.Timeline, report.Second{Second: len(f.lane.Timeline)})
	}
	return &f.lane.Timeline[n]
}

func (f *figures) began(due time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lane.Intents++
	f.second(due).Intents++
}

func (f *figures) attempted(attempt client.Attempt, start time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lane.Attempts++
	*f.lane.Answers.Of(attempt.Answer)++
	f.second(attempt.Began.Sub(start)).Attempts++
	if attempt.Timeout() != nil {
		f.second(time.Since(start)).Timeouts++
	}
}

func (f *figures) lookedUp() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lane.Lookups++
}

func (f *figures) ended(intent *Intent, at time.Duration, span trace.SpanContext) {
	belief, stop := intent.Belief(), intent.Stop()
	f.metrics.Add(report.BeliefName(belief), 1)
	f.metrics.Add(report.StopName(stop), 1)
	f.metrics.IntentDuration.Observe(intent.Latency, span)
	f.mu.Lock()
	defer f.mu.Unlock()
	*f.lane.Belief.Of(belief)++
	*f.lane.Stops.Of(stop)++
	if second := f.second(at); belief == report.Confirmed {
		second.Confirmed++
	}
}

func (f *figures) snapshot() report.Lane {
	f.mu.Lock()
	defer f.mu.Unlock()
	lane := f.lane
	lane.Timeline = append([]report.Second{}, lane.Timeline...)
	return lane
}

// tallies has each process's count of a lane's round.
type tallies map[shop.Service]tally.Tally

// summary joins the client's figures with the tallies: all of a lane's report but the audit.
func (l *laneRound) summary(t tallies) report.Lane {
	lane := l.figures.snapshot()
	lane.Name, lane.Settings, lane.Expect = l.name, l.settings, []report.Expectation{}
	lane.WrongReferences, lane.Findings, lane.Tested, lane.Untested = []report.Reference{}, []report.GuestFinding{}, []judge.Rule{}, []judge.Rule{}
	client, gateway, orders, payments := l.recorder.Tally(), t[shop.Gateway], t[shop.Orders], t[shop.Payments]
	lane.Arrivals = report.ByService{Gateway: gateway.Arrivals, Orders: orders.Arrivals, Payments: payments.Arrivals}
	lane.WastedMs = report.ByService{
		Gateway: int(gateway.Wasted.Milliseconds()), Orders: int(orders.Wasted.Milliseconds()), Payments: int(payments.Wasted.Milliseconds()),
	}
	lane.Created, lane.Replayed = orders.Created, orders.Replayed
	for _, process := range []tally.Tally{client, gateway, orders, payments} {
		for figure, n := range process.Counts {
			lane.Add(figure, n)
		}
	}
	lane.Connections = report.ByHop[int]{Client: client.Connections, Gateway: gateway.Connections, Orders: orders.Connections}
	lane.Timeouts = report.ByHop[report.ByPhase]{Client: client.Timeouts, Gateway: gateway.Timeouts, Orders: orders.Timeouts}
	lane.TimeoutsByClock = report.ByHop[report.ByClock]{Client: client.Clocks, Gateway: gateway.Clocks, Orders: orders.Clocks}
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
	percentile := func(p int) float64 {
		rank := (len(durations)*p + 99) / 100
		return math.Round(durations[rank-1].Seconds()*1e4) / 10
	}
	return report.Spread{P50: percentile(50), P99: percentile(99), Max: percentile(100)}
}
