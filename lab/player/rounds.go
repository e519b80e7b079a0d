package player

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/loadgen"
	"github.com/retrylab/retrylab/loadgen/history"
)

const (
	// maxPlaying bounds the rounds that have begun and are not yet audited.
	maxPlaying = 8
	// shortestRound bounds how often rounds begin, since the services remember each for a while.
	shortestRound = time.Second
	slowOpening   = 2 * time.Second
	// lastAuditLimit is the time that a stopping player has to clear its rounds from the ledger.
	lastAuditLimit = 2 * time.Second
)

// playing is a round that is not yet audited.
type playing struct {
	scenario                *scenario.Scenario
	recorder                *history.Recorder
	number, edition, lesson int
	outage                  bool
	// hold is the player's when the round began, and round is nil until it has begun.
	hold  chan<- Held
	round *loadgen.Round
	// turn is the player's turn when the round began.
	turn context.Context
	// cancel stops its intents in flight.
	cancel context.CancelFunc
	done   chan struct{}
}

// Run plays until ctx ends. A round that fails is reported in the state, and followed by another.
func (p *Player) Run(ctx context.Context) {
	auditing, stopAuditing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopAuditing()
	var background sync.WaitGroup
	background.Go(func() { p.tick(ctx) })
	for ctx.Err() == nil {
		p.playNext(ctx, func(next *playing, round *loadgen.Round) {
			background.Go(func() { p.audit(auditing, next, round) })
		})
	}
	defer time.AfterFunc(lastAuditLimit, stopAuditing).Stop()
	background.Wait()
	p.update(func() { p.endHold(Held{Problem: "The lab has stopped."}) })
}

// playNext returns when another round may be due.
func (p *Player) playNext(ctx context.Context, audit func(*playing, *loadgen.Round)) {
	p.mu.Lock()
	turn, idle, blocker := p.turn, p.state.Paused || p.state.Finished, p.blocker()
	wait := func(until <-chan struct{}) {
		select {
		case <-until:
		case <-turn.Done():
		case <-ctx.Done():
		}
	}
	switch {
	case idle:
		p.mu.Unlock()
		wait(nil)
		return
	case blocker != nil:
		p.mu.Unlock()
		if blocker.turn != turn { // the presenter should not wait for a round from before a change
			blocker.cancel()
		}
		wait(blocker.done)
		return
	}
	playCtx, cancel := context.WithCancel(ctx)
	next := p.plan(cancel)
	p.mu.Unlock()

	pace, stop := context.WithTimeout(ctx, shortestRound)
	defer stop()
	round, err := next.recorder.Start(playCtx, p.generator, next.scenario, loadgen.Options{Number: next.number, Looping: next.hold == nil})
	p.update(func() {
		if p.openingSince = (time.Time{}); err == nil {
			p.state.Round, p.failure = next.number, ""
			next.round = round
			once := next.hold != nil || next.scenario.Crashes() || next.scenario.Lesson.Loop == scenario.LoopNone
			p.state.Finished = once && turn.Err() == nil
			if next.lesson == p.lesson {
				p.begun++
			}
			return
		}
		if playCtx.Err() == nil {
			p.fail(next, whyNotBegun(err), err)
		}
		p.forget(next)
	})
	if err == nil {
		audit(next, round)
		wait(round.LoadEnded())
		round.Stop()
	}
	wait(pace.Done())
}

// blocker returns a round that must end before the next begins. A crash would hit any other
// round's requests, so a round with one plays alone.
func (p *Player) blocker() *playing {
	if len(p.playing) > 0 && (len(p.playing) >= maxPlaying || p.state.Scenario.Crashes() || p.playing[0].scenario.Crashes()) {
		return p.playing[0]
	}
	return nil
}

// plan gives the next round its number, its own seed, and what is left of an outage.
func (p *Player) plan(cancel context.CancelFunc) *playing {
	s := *p.state.Scenario
	next := &playing{
		scenario: &s, recorder: p.recorder, number: p.state.Round + 1, edition: p.state.Edition, lesson: p.lesson,
		hold: p.hold, turn: p.turn, cancel: cancel, done: make(chan struct{}),
	}
	if next.hold == nil {
		s.Seed += lane.Seed(next.number - 1)
	}
	if s.Lesson.Loop == scenario.LoopLoad && p.begun > 0 {
		rewriteFaults(&s, switchedOff)
	}
	if left := time.Until(p.outageUntil).Round(10 * time.Millisecond); left > 0 && canAddOutage(&s) {
		outage := lane.NewFault(shop.Orders, fault.Status)
		outage.Action, outage.Until = fault.StatusAction{Status: http.StatusServiceUnavailable}, lane.Limit(left)
		// It comes first, so that it wins over other faults.
		rewriteFaults(&s, func(faults []lane.Fault) []lane.Fault { return slices.Insert(faults, 0, outage) })
		next.outage = true
	}
	p.playing, p.openingSince = append(p.playing, next), time.Now()
	return next
}

// rewriteFaults changes each list of faults, and leaves the scenario that s was copied from as it is.
func rewriteFaults(s *scenario.Scenario, change func([]lane.Fault) []lane.Fault) {
	s.Faults, s.Lanes = change(slices.Clone(s.Faults)), slices.Clone(s.Lanes)
	for i := range s.Lanes {
		s.Lanes[i].Settings.Faults = change(slices.Clone(s.Lanes[i].Settings.Faults))
	}
}

func switchedOff(faults []lane.Fault) []lane.Fault {
	for i := range faults {
		faults[i].Enabled = false
	}
	return faults
}

func canAddOutage(s *scenario.Scenario) bool {
	return !slices.ContainsFunc(s.Lanes, func(l scenario.Lane) bool { return len(l.Settings.Faults) == scenario.MaxFaults })
}

func (p *Player) audit(ctx context.Context, played *playing, round *loadgen.Round) {
	result, err := played.recorder.Audit(ctx, round)
	if err == nil {
		audited := newAudited(played, result)
		p.update(func() {
			p.keep(audited, played.lesson)
			if p.isHeld(played) {
				p.endHold(Held{Round: audited})
			}
		})
	}
	if failure := round.Release(ctx); failure != nil && ctx.Err() == nil {
		p.log.Warn("a round's orders stay until its tokens expire", "round", played.number, "err", failure)
	}
	p.update(func() {
		if err != nil && ctx.Err() == nil {
			p.fail(played, "A round was lost, because it could not be audited.", err)
		}
		p.forget(played)
	})
}

func whyNotBegun(err error) string {
	if errors.Is(err, loadgen.ErrNoHTTP3) {
		return "This needs HTTP/3, but UDP is blocked or the gateway's TLS port is off. The lessons without HTTP/3 still play."
	}
	return "A round could not begin, because a service did not answer."
}

// fail shows the sentence, and leaves the error's own words to the log.
func (p *Player) fail(round *playing, sentence string, err error) {
	if sentence += " The lab's log has the details."; sentence != p.failure {
		p.failure = sentence
		p.log.Warn("a round failed", "err", err)
	}
	if p.isHeld(round) {
		p.endHold(Held{Problem: sentence})
		p.state.Finished = true
	}
}

func (p *Player) forget(round *playing) {
	round.cancel()
	close(round.done)
	p.playing = slices.DeleteFunc(p.playing, func(other *playing) bool { return other == round })
}

// tick feeds the charts.
func (p *Player) tick(ctx context.Context) {
	const maxMissed = 2 // one slow answer is a busy machine, or a crash that the scenario asked for
	missed := 0
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		p.mu.Lock()
		recorder := p.recorder
		p.mu.Unlock()
		err := recorder.Tick(ctx)
		p.update(func() {
			if err == nil {
				missed, p.unreachable = 0, ""
			} else if missed++; missed >= maxMissed {
				p.unreachable = "A service does not answer, so its load is missing from the charts."
			}
		})
	}
}
