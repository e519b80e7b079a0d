// Package history records what each lane does second by second, across rounds, for the charts.
package history

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/loadgen"
)

// peekTimeout keeps a service that is down from holding up a tick.
const peekTimeout = 700 * time.Millisecond

// Recorder follows rounds, which may overlap. It is safe for concurrent use.
type Recorder struct {
	keep int

	mu        sync.Mutex
	rounds    map[*loadgen.Round][]report.Counts // what has been seen of each lane
	current   report.Interval
	latencies map[string][]time.Duration // of the current second, by lane
	history   report.History
}

// NewRecorder keeps that many seconds.
func NewRecorder(keep int) *Recorder {
	return &Recorder{
		keep: keep, latencies: map[string][]time.Duration{},
		rounds: map[*loadgen.Round][]report.Counts{}, current: report.Interval{Lanes: map[string]report.Sample{}},
	}
}

// Start is Generator.Start for a round that is to be followed. The caller must call Audit.
func (r *Recorder) Start(ctx context.Context, g *loadgen.Generator, s *scenario.Scenario, options loadgen.Options) (*loadgen.Round, error) {
	options.OnIntent = func(lane int, intent loadgen.Intent) {
		r.mu.Lock()
		defer r.mu.Unlock()
		name := s.Lanes[lane].Name
		r.latencies[name] = append(r.latencies[name], intent.Latency)
	}
	round, err := g.Start(ctx, s, options)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		for range s.Lanes {
			r.rounds[round] = append(r.rounds[round], report.Counts{})
		}
	}
	return round, err
}

// Audit is Round.Audit, and takes the round's last counts.
func (r *Recorder) Audit(ctx context.Context, round *loadgen.Round) (*loadgen.Result, error) {
	result, err := round.Audit(ctx)
	if err == nil {
		r.take(round, result.Report.Lanes)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.rounds, round)
	return result, err
}

func (r *Recorder) take(round *loadgen.Round, lanes []report.Lane) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, seen := range r.rounds[round] {
		name := lanes[i].Name
		if _, begun := r.current.Lanes[name]; !begun {
			r.current.Lanes[name] = report.Sample{Counts: report.Counts{}}
		}
		addGrowth(r.current.Lanes[name].Counts, seen, &lanes[i])
	}
}

// addGrowth adds to second what the lane has counted beyond seen, and brings seen up to date.
// A count that fell, because its service did not answer, adds nothing.
func addGrowth(second, seen report.Counts, lane *report.Lane) {
	for _, f := range report.Figures() {
		if growth := int(f.Of(lane)) - seen[f.Name]; growth > 0 && f.Unit == "" {
			second[f.Name] += growth
			seen[f.Name] += growth
		}
	}
}

// Tick ends the current second. Time stands still while nothing plays. After an error, the counts
// of a service that did not answer fall into a later second.
func (r *Recorder) Tick(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, peekTimeout)
	defer cancel()
	r.mu.Lock()
	rounds := slices.Collect(maps.Keys(r.rounds))
	r.mu.Unlock()
	var peeking errgroup.Group
	for _, round := range rounds {
		peeking.Go(func() error {
			lanes, err := round.Peek(ctx)
			r.take(round, lanes)
			return err
		})
	}
	err := peeking.Wait()

	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.current.Lanes) == 0 {
		return err
	}
	for name, sample := range r.current.Lanes {
		sample.Latency = loadgen.SpreadOf(r.latencies[name])
		r.current.Lanes[name] = sample
	}
	clear(r.latencies)
	r.history = append(r.history[max(len(r.history)+1-r.keep, 0):], r.current)
	r.current = report.Interval{Lanes: map[string]report.Sample{}}
	return err
}

// Mark names the current second.
func (r *Recorder) Mark(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current.Mark = what
}

// History must not be changed.
func (r *Recorder) History() report.History {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.history)
}
