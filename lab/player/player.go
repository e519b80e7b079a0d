// Package player plays a scenario in rounds, back to back, and lets a presenter change it.
package player

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/loadgen"
	"github.com/retrylab/retrylab/loadgen/history"
)

const chartSeconds = 60

// Player is safe for concurrent use.
type Player struct {
	generator *loadgen.Generator
	log       *slog.Logger
	changed   chan struct{}
	// editing lets an edit be parsed without holding up the rounds.
	editing sync.Mutex

	mu       sync.Mutex
	state    State
	recorder *history.Recorder
	// turn is canceled whenever the round that is playing must end early.
	turn    context.Context
	endTurn context.CancelFunc
	// lesson counts the scenarios that were begun afresh.
	lesson      int
	playing     []*playing
	kept        []*Audited
	outageUntil time.Time
	// hold is not nil while the caller of Hold waits for its round.
	hold chan<- Held
	// begun counts the rounds since the scenario was begun afresh.
	begun int
	// failure is why the last round could not be played, and unreachable why a service cannot be read.
	failure, unreachable string
	openingSince         time.Time
}

// State is the player at one moment. Nothing that it points to changes afterwards.
type State struct {
	Scenario *scenario.Scenario
	// Edition counts the changes to Scenario, and the resets.
	Edition int
	Paused  bool
	// Finished means that a scenario that plays once has had its round.
	Finished bool
	// FaultsOver means that the faults were for the first round only, and that is past.
	FaultsOver bool
	// Predict hides the results of each new lesson; Hidden means that they are hidden now.
	Predict, Hidden bool
	Outage          bool
	// Round is the number of the last round that began. Playing counts those not yet audited.
	Round, Playing int
	// Problem says what keeps rounds from being played or read.
	Problem string

	// First and Latest are rounds of this lesson, or nil before its first audit.
	First, Latest *Audited
	Totals        Totals
	History       report.History
}

// New makes a player that will begin with s.
func New(generator *loadgen.Generator, s *scenario.Scenario, log *slog.Logger) *Player {
	p := &Player{generator: generator, log: log, changed: make(chan struct{}, 1), state: State{Scenario: s}, recorder: history.NewRecorder(chartSeconds)}
	p.turn, p.endTurn = context.WithCancel(context.Background())
	return p
}

// State returns the present state.
func (p *Player) State() State {
	p.mu.Lock()
	defer p.mu.Unlock()
	state := p.state
	state.History, state.Playing, state.Outage = p.recorder.History(), len(p.playing), time.Now().Before(p.outageUntil)
	state.FaultsOver = state.Scenario.Lesson.Loop == scenario.LoopLoad && p.begun > 1
	state.Problem = cmp.Or(p.failure, p.unreachable)
	if state.Problem == "" && !p.openingSince.IsZero() && time.Since(p.openingSince) > slowOpening {
		state.Problem = "A service does not answer. The next round begins as soon as it is back."
	}
	return state
}

// Changed receives once a second, and whenever else the state has changed. It is for one reader.
func (p *Player) Changed() <-chan struct{} { return p.changed }

// update changes the state under the lock, and tells the reader.
func (p *Player) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	select {
	case p.changed <- struct{}{}:
	default:
	}
}
