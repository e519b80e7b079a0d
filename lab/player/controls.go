package player

import (
	"context"
	"errors"
	"time"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/loadgen/history"
)

// outageLength is how long orders refuses everything after Outage.
const outageLength = 3 * time.Second

// Pick begins a scenario afresh.
func (p *Player) Pick(s *scenario.Scenario) {
	p.editing.Lock()
	defer p.editing.Unlock()
	p.update(func() { p.pick(s) })
}

func (p *Player) pick(s *scenario.Scenario) {
	p.state.Scenario, p.state.Hidden = s, p.state.Predict
	p.restart()
}

// Edit replaces the scenario by what edit makes of it, unless that fails. The lanes keep their
// pools, budgets, breakers and queues, unless the scenario gets another name.
func (p *Player) Edit(edit func(*scenario.Scenario) (*scenario.Scenario, error)) error {
	p.editing.Lock()
	defer p.editing.Unlock()
	before := p.State().Scenario
	after, err := edit(before)
	if err != nil {
		return err
	}
	p.update(func() {
		if after.Name != before.Name {
			p.pick(after)
			return
		}
		p.state.Scenario = after
		p.recorder.Mark("edit")
		p.newEdition()
	})
	return nil
}

// Reset plays the scenario as it stands with new pools, budgets, breakers and queues, on empty charts.
func (p *Player) Reset() { p.update(p.restart) }

func (p *Player) restart() {
	for _, round := range p.playing {
		round.cancel()
	}
	p.generator.Reset()
	p.lesson++
	p.begun = 0
	p.recorder, p.outageUntil = history.NewRecorder(chartSeconds), time.Time{}
	p.state.First, p.state.Latest, p.state.Paused = nil, nil, false
	p.newEdition()
}

func (p *Player) newEdition() {
	p.state.Edition++
	p.state.Totals = Totals{}
	p.nextTurn()
}

func (p *Player) nextTurn() {
	p.state.Finished = false
	p.endHold(Held{Problem: "The lab was asked to play something else before this round had ended."})
	p.endTurn()
	p.turn, p.endTurn = context.WithCancel(context.Background())
}

// Pause stops the arrivals. The intents in flight run to their end, and are audited.
func (p *Player) Pause() {
	p.update(func() {
		if !p.state.Paused && !p.state.Finished {
			p.state.Paused = true
			p.recorder.Mark("pause")
			p.nextTurn()
		}
	})
}

// Play goes on after a pause, or plays a finished scenario once more.
func (p *Player) Play() {
	p.update(func() {
		if p.state.Paused || p.state.Finished {
			p.state.Paused = false
			p.nextTurn()
		}
	})
}

// Outage makes orders answer 503 in every lane for a few seconds.
func (p *Player) Outage() (err error) {
	p.update(func() {
		switch {
		case p.state.Paused || p.state.Scenario.Crashes():
			err = errors.New("an outage needs all lanes playing at once: it cannot act during a pause, or in a scenario with a crash")
		case !canAddOutage(p.state.Scenario):
			err = errors.New("an outage is one more fault, and a lane has as many as it may: remove one")
		default:
			p.outageUntil = time.Now().Add(outageLength)
			p.recorder.Mark("outage")
			p.nextTurn()
		}
	})
	return err
}

// Predict hides the results now and for each new lesson, or stops doing so.
func (p *Player) Predict(on bool) { p.update(func() { p.state.Predict, p.state.Hidden = on, on }) }

// Reveal shows the results of this lesson.
func (p *Player) Reveal() { p.update(func() { p.state.Hidden = false }) }
