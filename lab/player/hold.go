package player

import "github.com/retrylab/retrylab/internal/scenario"

// Held is what came of Hold: a round, or a sentence on why there is none.
type Held struct {
	Round   *Audited
	Problem string
}

// Hold plays one round of s as `retrylab run` would: from a fresh start, with the scenario's own seed,
// and until its last request has ended. Nothing plays after it, so its traces stay. The channel
// receives once.
func (p *Player) Hold(s *scenario.Scenario) <-chan Held {
	p.editing.Lock()
	defer p.editing.Unlock()
	held := make(chan Held, 1)
	p.update(func() {
		p.pick(s)
		p.state.Hidden, p.hold = false, held
	})
	return held
}

// endHold tells the caller of Hold, if one is waiting.
func (p *Player) endHold(held Held) {
	if p.hold != nil {
		p.hold <- held
		p.hold = nil
	}
}

// isHeld reports whether the caller of Hold is waiting for this round.
func (p *Player) isHeld(round *playing) bool { return round.hold != nil && round.hold == p.hold }

// HeldProgress counts the purchases of a round for Hold that have ended, and all that it has.
// Both are 0 if none is playing.
func (p *Player) HeldProgress() (ended, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, playing := range p.playing {
		if p.isHeld(playing) && playing.round != nil {
			return playing.round.Progress()
		}
	}
	return 0, 0
}
