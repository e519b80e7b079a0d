// Package tally counts what one process saw of one lane in one round. Each event is recorded once,
// here, and goes to both the round's tally and the metrics, so the two cannot disagree.
package tally

import (
	"maps"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
)

// Tally is what a seal returns.
type Tally struct {
	// Counts are figures of the report, to which every process may add.
	Counts map[report.Name]int `json:"counts"`

	Arrivals int           `json:"arrivals"`
	Created  int           `json:"created"`
	Replayed int           `json:"replayed"`
	Wasted   time.Duration `json:"wasted_ns"`
	// Fired counts by a fault's place in the lane's settings.
	Fired map[int]int `json:"fired"`
	// Unfinished counts by intent the requests that the end of the round cut off. The service's cap
	// on requests bounds it.
	Unfinished map[int]int `json:"unfinished,omitempty"`

	Connections int            `json:"connections"`
	Timeouts    report.ByPhase `json:"timeouts"`
	Clocks      report.ByClock `json:"clocks"`

	// References and TurnedAway are the gateway's record of a guest.
	References map[int]GuestRecord `json:"references,omitempty"`
	TurnedAway int                 `json:"turned_away"`

	// Unserved counts the requests and dials that failed at a limit of the process, not of the lane.
	Unserved int `json:"unserved"`
	Interference
	// Partial means that the process was started anew during the round, and its earlier counts are gone.
	Partial bool `json:"partial"`
}

// Recorder adds to a tally. It is safe for concurrent use.
type Recorder struct {
	Metrics *metrics.Lane

	mu    sync.Mutex
	tally Tally
	guest guestIndex
}

// NewRecorder goes on from the counts in start.
func NewRecorder(series *metrics.Lane, start Tally) *Recorder {
	if start.Fired == nil {
		start.Fired = map[int]int{}
	}
	if start.Counts == nil {
		start.Counts = map[report.Name]int{}
	}
	return &Recorder{Metrics: series, tally: start}
}

// Tally returns the counts so far.
func (r *Recorder) Tally() Tally {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := r.tally
	counts.Fired, counts.References = maps.Clone(counts.Fired), maps.Clone(counts.References)
	counts.Counts, counts.Unfinished = maps.Clone(counts.Counts), maps.Clone(counts.Unfinished)
	return counts
}

// Count adds one to a figure of the report, and to its metric if it has one.
func (r *Recorder) Count(figure report.Name) {
	r.Metrics.Add(figure, 1)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Counts[figure]++
}

func (r *Recorder) increment(count *int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*count++
}

// Arrival records a POST that has reached a service, unless a recovery sent it.
func (r *Recorder) Arrival(path shop.Path) {
	if path.Recovery() {
		return
	}
	r.increment(&r.tally.Arrivals)
	r.Metrics.Arrivals.Inc()
}

// RecoveryCall records a recovery's attempt at a charge, whether or not it arrived.
func (r *Recorder) RecoveryCall() { r.Count("recovery_calls") }

// Unfinished records a request that the end of the round cut off while it could still have committed.
func (r *Recorder) Unfinished(intent int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tally.Unfinished == nil {
		r.tally.Unfinished = map[int]int{}
	}
	r.tally.Unfinished[intent]++
}

// Stored records what a store made of a request.
func (r *Recorder) Stored(outcome shop.Outcome) {
	r.Metrics.Outcomes[outcome].Inc()
	switch outcome {
	case shop.Created:
		r.increment(&r.tally.Created)
	case shop.Replayed:
		r.increment(&r.tally.Replayed)
	case shop.Refused:
	}
}

// Unserved records a request or a dial that the process had no room for.
func (r *Recorder) Unserved() { r.increment(&r.tally.Unserved) }

// Fired records that the fault at that place in the lane's settings acted.
func (r *Recorder) Fired(place int, kind fault.Kind) {
	r.Metrics.Fault(kind).Inc()
	if kind == fault.Crash {
		r.Count("crashes")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Fired[place]++
}

// Wasted records time spent on a request after its caller had left.
func (r *Recorder) Wasted(d time.Duration) {
	r.Metrics.Wasted.Add(d.Seconds())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Wasted += d
}

// Attempt records an attempt that has ended.
func (r *Recorder) Attempt(result phase.Result, span trace.SpanContext) {
	r.Metrics.Attempts.Inc()
	phases := phase.Phases()
	for i, p := range phases[:result.Reached] {
		r.Metrics.Phases[p].Observe(result.Durations[i], span)
	}
	r.Request(result)
}

// Request records the new connection and the timeout of an attempt or a lookup that has ended.
func (r *Recorder) Request(result phase.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if result.Dialed {
		r.tally.Connections++
		r.Metrics.Connections.Inc()
	}
	if err := result.Err; err != nil && err.Clock != "" {
		*r.tally.Timeouts.Of(err.Phase)++
		*r.tally.Clocks.Of(err.Clock)++
		r.Metrics.Timeouts[metrics.Timeout{Phase: err.Phase, Clock: err.Clock}].Inc()
	}
}
