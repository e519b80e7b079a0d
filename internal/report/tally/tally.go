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

// Tally is one process's counts. The load generator collects them when it seals the round.
type Tally struct {
	// Counts are figures of the report, to which every process may add.
	Counts report.Counts `json:"counts"`
	Wasted time.Duration `json:"wasted_ns"`
	// Busy is how long workers were held while the load lasted.
	Busy time.Duration `json:"busy_ns"`
	// Workload is the order service's.
	Workload report.Workload `json:"workload,omitzero"`
	// Fired counts by a fault's index in the lane's settings.
	Fired map[int]int `json:"fired"`
	// Unfinished counts by attempt path the requests that the end of the round cut off. The service's
	// cap on requests bounds it.
	Unfinished map[string]int `json:"unfinished,omitempty"`

	// References and TurnedAway are the gateway's record of a guest.
	References map[int]GuestRecord `json:"references,omitempty"`
	TurnedAway int                 `json:"turned_away"`

	// Unserved counts the requests and dials that failed at a limit of the process, not of the lane.
	Unserved int `json:"unserved"`
	Interference
	// Partial means that the process was restarted during the round, and its earlier counts are gone.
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
	start.Counts, start.Fired, start.Unfinished = orEmpty(start.Counts), orEmpty(start.Fired), orEmpty(start.Unfinished)
	return &Recorder{Metrics: series, tally: start}
}

func orEmpty[K comparable](counts map[K]int) map[K]int {
	if counts == nil {
		return map[K]int{}
	}
	return counts
}

// Tally returns the counts so far.
func (r *Recorder) Tally() Tally {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := r.tally
	counts.Fired, counts.References = maps.Clone(counts.Fired), maps.Clone(counts.References)
	counts.Counts, counts.Unfinished = maps.Clone(counts.Counts), maps.Clone(counts.Unfinished)
	counts.Workload = counts.Workload.Clone()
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
	if !path.Recovery() {
		r.Count(report.NameOf("arrivals", string(r.Metrics.Service)))
	}
}

// Unfinished records a request that the end of the round cut off while it could still have committed.
func (r *Recorder) Unfinished(path shop.Path) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Unfinished[path.String()]++
}

// Stored records what a store made of a request. The report counts only those of the order store.
func (r *Recorder) Stored(outcome shop.Outcome) {
	r.Metrics.Outcomes.WithLabelValues(string(outcome)).Inc()
	if r.Metrics.Service == shop.Orders && outcome != shop.Refused {
		r.Count(report.Name(outcome))
	}
}

// Unserved records a request or a dial that the process had no capacity for.
func (r *Recorder) Unserved() { r.increment(&r.tally.Unserved) }

// Fired records that the fault at that index in the lane's settings acted.
func (r *Recorder) Fired(index int, kind fault.Kind) {
	r.Metrics.Faults.WithLabelValues(string(kind)).Inc()
	switch kind {
	case fault.Crash:
		r.Count("crashes")
	case fault.DropPackets:
		r.Count("packets_lost")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Fired[index]++
}

// Wasted records time spent on a request after its caller had left.
func (r *Recorder) Wasted(d time.Duration) {
	r.Metrics.Wasted.Add(d.Seconds())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Wasted += d
}

// Busy records that a worker was held from one time into the round to another. Only what lies before end counts.
func (r *Recorder) Busy(from, until, end time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Busy += max(min(until, end)-from, 0)
}

// Spent records what a request did between two times of the round.
func (r *Recorder) Spent(activity report.Activity, from, to time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Workload.Add(activity, from, to)
}

// Attempt records an attempt that has ended.
func (r *Recorder) Attempt(result phase.Result, span trace.SpanContext) {
	r.Metrics.Attempts.Inc()
	phases := phase.Phases()
	for i, p := range phases[:result.Reached] {
		r.Metrics.Phases.Observe(result.Durations[i], span, string(p))
	}
	r.Request(result)
}

// Request records the new connection and the timeout of an attempt or a lookup that has ended.
func (r *Recorder) Request(result phase.Result) {
	caller := string(r.Metrics.Service)
	if r.Metrics.Service == shop.Loadgen {
		caller = "client"
	}
	if result.Dialed {
		r.Metrics.Connections.Inc()
		r.Count(report.NameOf("connections", caller))
	}
	if err := result.Err; err != nil && err.Clock != "" {
		r.Metrics.Timeouts.WithLabelValues(string(err.Phase), string(err.Clock)).Inc()
		r.Count(report.TimeoutName(caller, err.Phase))
		r.Count(report.NameOf("timeouts_by_clock", caller, string(err.Clock)))
	}
}
