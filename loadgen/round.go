package loadgen

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/timing"
)

// tracedRate is the most intents a second, over all lanes, that are traced unless told otherwise.
const tracedRate = 300

// Options are the particulars of one round.
type Options struct {
	// Number counts rounds from 1.
	Number int
	// Looping means that other rounds follow, so the seal does not wait for queued or delayed requests.
	Looping bool
	// Concealed keeps the faults out of spans, answers and metrics.
	Concealed bool
	// Sample, if set, is the share of intents to trace.
	Sample *float64
	// OnIntent, if set, is told of each intent as it ends, from many goroutines at once.
	OnIntent func(lane int, intent Intent)
}

// Round is one playing of a scenario.
type Round struct {
	*Generator
	scenario *scenario.Scenario
	options  Options
	sample   float64
	lanes    []*laneRound

	interferenceBefore tally.Interference
	watcher            Watcher
	// arriving ends when no more intents are to begin.
	arriving     context.Context
	stopArrivals context.CancelFunc
	// sealing outlives the round's own context, since an interrupted round is audited too.
	sealing     context.Context
	stopSealing context.CancelFunc
	ended       atomic.Int64
	played      chan struct{} // closed once every lane is sealed
}

// Start opens a round at the services and begins its load. When ctx ends, the arrivals stop and
// the intents in flight are canceled. The caller must call Audit.
func (g *Generator) Start(ctx context.Context, s *scenario.Scenario, options Options) (*Round, error) {
	r := &Round{Generator: g, scenario: s, options: options, interferenceBefore: g.interference(), played: make(chan struct{})}
	r.sample = min(1, tracedRate/(s.Load.Rate*float64(len(s.Lanes))))
	if options.Sample != nil {
		r.sample = *options.Sample
	}
	expires := time.Now().Add(timeForAudit)
	var opening errgroup.Group
	for i, l := range s.Lanes {
		lane := &laneRound{Round: r, index: i, name: l.Name, settings: l.Settings}
		r.lanes = append(r.lanes, lane)
		if s.Crashes() {
			expires = expires.Add(s.Load.Duration + lane.drainTimeout())
			lane.prepare(expires)
		} else {
			lane.prepare(expires.Add(s.Load.Duration + lane.drainTimeout()))
		}
		opening.Go(func() error { return lane.open(ctx) })
	}
	if err := opening.Wait(); err != nil {
		return nil, err
	}
	r.arriving, r.stopArrivals = context.WithCancel(ctx)
	r.sealing, r.stopSealing = context.WithCancel(context.WithoutCancel(ctx))
	g.Watch(r.sealing, &r.watcher, s.Pays())
	go func() {
		defer close(r.played)
		defer r.watcher.Stop()
		if s.Crashes() {
			r.playInTurn(ctx)
		} else {
			r.playTogether(ctx)
		}
	}()
	return r, nil
}

func (r *Round) playTogether(ctx context.Context) {
	start := time.Now()
	for _, lane := range r.lanes {
		lane.begin(start)
	}
	var arriving, playing sync.WaitGroup
	arriving.Add(len(r.lanes))
	for _, lane := range r.lanes {
		playing.Go(func() {
			lane.play(ctx, arriving.Done)
			lane.seal(r.sealing, ctx)
		})
	}
	// The load lasts its whole duration, so that rounds played back to back keep the rate.
	go func() {
		arriving.Wait()
		_ = timing.Sleep(r.arriving, time.Until(start.Add(r.scenario.Load.Duration))) // either way it is over
		r.stopArrivals()
	}()
	playing.Wait()
}

// playInTurn keeps one lane's crash from hitting another lane's requests. A lane's seal waits
// for the service to be back.
func (r *Round) playInTurn(ctx context.Context) {
	defer r.stopArrivals()
	for _, lane := range r.lanes {
		lane.begin(time.Now())
		lane.play(ctx, func() {})
		lane.seal(r.sealing, ctx)
	}
}

// Stop ends the arrivals early. The intents in flight run to their end.
func (r *Round) Stop() { r.stopArrivals() }

// LoadEnded is closed when the load's time is up, or it has been stopped: the next round may begin.
func (r *Round) LoadEnded() <-chan struct{} { return r.arriving.Done() }

// Progress counts the intents that have ended, and all that the round is to have.
func (r *Round) Progress() (ended, total int) {
	return int(r.ended.Load()), r.scenario.Load.Intents() * len(r.lanes)
}

// Peek returns each lane's counts so far, without the audit's and the latencies. With an error,
// the counts of the services that did not answer are zero.
func (r *Round) Peek(ctx context.Context) ([]report.Lane, error) {
	lanes := make([]report.Lane, len(r.lanes))
	err := r.eachLane(func(l *laneRound) error {
		soFar, err := l.readTallies(ctx)
		lanes[l.index] = l.summary(soFar)
		return err
	})
	return lanes, err
}

// Release removes the round's orders and charges. Without it they go when its tokens expire.
func (r *Round) Release(ctx context.Context) error {
	return r.eachLane(func(l *laneRound) (err error) {
		for _, service := range l.services() {
			_, failure := l.control(ctx, service, server.ReleaseRound, readTimeout)
			err = errors.Join(err, failure)
		}
		return err
	})
}

func (r *Round) eachLane(do func(*laneRound) error) error {
	var group errgroup.Group
	for _, lane := range r.lanes {
		group.Go(func() error { return do(lane) })
	}
	return group.Wait()
}
