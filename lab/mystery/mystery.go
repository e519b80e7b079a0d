// Package mystery plays a round with one hidden fault, which a learner names from its traces.
package mystery

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/loadgen"
)

const (
	// Scenario is the name in the spans of every mystery.
	Scenario = "mystery"
	// maxRounds are played for one mystery, in search of one that the machine does not disturb.
	maxRounds = 3
	// pinnedSpans is enough for the traces of the last few mysteries.
	pinnedSpans = 2000
)

//go:embed round.yaml
var roundYAML string

// ErrDisturbed means that no round had traces which showed the hidden fault and nothing else.
var ErrDisturbed = errors.New("the machine was too busy, so the traces would have misled you; pause the lab, and play again")

// Mystery is a round that has been played. Nothing changes it.
type Mystery struct {
	// Number is the round's, in its spans. It is random, since Jaeger outlives a lab that would count from 1.
	Number int
	// Purchases has the trace of each, in order.
	Purchases []Purchase
	// Answer is the hidden fault's index in Suspects.
	Answer int
}

// Purchase is one trace of a mystery.
type Purchase struct {
	traces.Summary
	// Hit means that its trace has the clue of the hidden fault.
	Hit bool
}

// Game plays each suspect once, in random order, before it repeats any. It is safe for concurrent use.
type Game struct {
	system  *launch.System
	pins    *traces.Pins
	current atomic.Pointer[Mystery]

	playing  sync.Mutex
	unplayed []int
}

// New makes a game that has played nothing.
func New(system *launch.System) *Game {
	return &Game{system: system, pins: system.Traces.NewPins(pinnedSpans)}
}

// Current is nil before the first mystery.
func (g *Game) Current() *Mystery { return g.current.Load() }

// Play replaces the current mystery, which takes about two seconds.
func (g *Game) Play(ctx context.Context) error {
	g.playing.Lock()
	defer g.playing.Unlock()
	if len(g.unplayed) == 0 {
		g.unplayed = rand.Perm(len(Suspects()))
	}
	for range maxRounds {
		m, err := g.playRound(ctx, g.unplayed[0])
		if errors.Is(err, ErrDisturbed) {
			continue
		}
		if err == nil {
			g.unplayed = g.unplayed[1:]
			g.current.Store(m)
		}
		return err
	}
	return ErrDisturbed
}

func (g *Game) playRound(ctx context.Context, answer int) (*Mystery, error) {
	source := fmt.Appendf([]byte(roundYAML), "    faults: [{%s, first: 1, probability: 0.4}]\n", Suspects()[answer].keys)
	s, err := scenario.Parse("round.yaml", source, scenario.Options{})
	if err != nil {
		return nil, err
	}
	s.Seed = lane.Seed(rand.Uint32())
	m := &Mystery{Number: 1000 + rand.N(9000), Answer: answer}
	round, err := g.system.Generator.Start(ctx, s, loadgen.Options{Number: m.Number, Concealed: true})
	if err != nil {
		return nil, fmt.Errorf("the round could not begin: %w", err)
	}
	result, err := round.Audit(ctx)
	if err = errors.Join(err, round.Release(ctx)); err != nil {
		return nil, err
	}
	for _, intent := range result.Intents[0] {
		g.pins.Pin(intent.TraceID())
		summary, _ := g.system.Traces.Summary(intent.TraceID()) // one that is missing is not fair
		waterfall, _ := g.system.Traces.Waterfall(intent.TraceID())
		hit, fair := examine(summary, waterfall, answer)
		if !fair {
			return nil, ErrDisturbed
		}
		m.Purchases = append(m.Purchases, Purchase{summary, hit})
	}
	if !slices.ContainsFunc(m.Purchases, func(p Purchase) bool { return p.Hit }) {
		return nil, ErrDisturbed
	}
	return m, nil
}

// examine finds a trace fair if it is whole, has no other suspect's clue, and has the answer's
// clue unless all went well. A stall of the machine can look like any of the faults.
func examine(summary traces.Summary, w traces.Waterfall, answer int) (hit, fair bool) {
	for i, suspect := range Suspects() {
		if suspect.ShownBy(w) {
			if i != answer {
				return false, false
			}
			hit = true
		}
	}
	return hit, w.Whole() && summary.Belief == report.Confirmed && (hit || summary.Attempts == 1)
}
