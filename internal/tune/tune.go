// Package tune searches for the client policy that meets a goal. It screens every policy in the
// model on the same draws, puts the promising ones through outages, and judges the finalists on
// fresh seeds. Playing the answer on real sockets is left to the caller: see Answer.RealRounds.
package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tune/model"
)

const (
	// MinIntents and MaxIntents bound a lane's round. MaxRate does the same for the rounds with an outage.
	MinIntents, MaxIntents = 10, 200_000
	MaxRate                = 5000
	runnersUp              = 2
)

// Goal is what a policy must achieve.
type Goal struct {
	// Within is how soon a confirmation must come, and the deadline of every policy that is tried.
	Within  lane.Duration `json:"within"`
	Success float64       `json:"success"` // from 0 to 1
	MaxLoad float64       `json:"max_load"`
}

// Options are the particulars of a search.
type Options struct {
	Goal Goal
	// Progress, if set, is called from many goroutines.
	Progress func(stage string, done, total int)
	// Hurry, once it is closed, ends the search with the best of the policies that it has tried.
	Hurry <-chan struct{}
}

// Check refuses a scenario that the model does not cover, or that is too large to search.
func Check(s *scenario.Scenario) error {
	switch intents := s.Load.Intents(); {
	case intents > MaxIntents:
		return fmt.Errorf("load: %d intents are too many to play under a thousand policies; shorten the duration to %s or less",
			intents, time.Duration(MaxIntents/s.Load.Rate)*time.Second)
	case s.Load.Rate > MaxRate:
		return fmt.Errorf("load.rate: a search takes at most %d intents a second; scale the rate and the workers down together", MaxRate)
	case intents < MinIntents:
		return fmt.Errorf("load: a search needs a round of at least %d intents; lengthen the duration", MinIntents)
	}
	return model.Check(s)
}

// Search tunes the client of the first lane. The scenario must come from Prepare.
func Search(ctx context.Context, s *scenario.Scenario, options Options) (*Answer, error) {
	if err := Check(s); err != nil {
		return nil, err
	}
	return searchAmong(ctx, s, options, policies(s, options.Goal))
}

func searchAmong(ctx context.Context, s *scenario.Scenario, options Options, clients []lane.Client) (*Answer, error) {
	e := newExperiment(ctx, s, options)
	found := e.search(clients, true)
	if found.best == nil || ctx.Err() != nil {
		return nil, errors.Join(errors.New("the search was stopped before it had a result"), ctx.Err())
	}
	a := &Answer{
		Scenario: s.Name, Seed: s.Seed, Goal: options.Goal, Met: found.met, PoliciesTried: len(found.screened),
		Utilization: utilization(s.Load, e.settings.Orders), Rounds: len(e.fresh), Notes: []string{}, Spoiled: []string{},
		Load: s.Load, source: s,
	}
	for _, c := range found.screened {
		a.Screened = append(a.Screened, Figures{Success: c.screening.success.mean, Load: c.screening.load.mean})
	}
	for i, c := range append([]*candidate{found.best}, found.runnersUp...) {
		a.Lanes = append(a.Lanes, e.describe(proposedNames()[i], c))
		a.Lanes[i].Proposed = true
	}
	a.Lanes = append(a.Lanes, e.predictAll(s.Lanes)...)
	a.BrownOutWaived = !slices.Contains(e.outages(), BrownOut)
	if !found.met && !e.hurried() {
		a.Shortfall = e.explain(found)
	}
	a.Interrupted, a.IntentsSimulated = e.hurried(), e.simulated.Load()
	return a, ctx.Err()
}

// Predict plays only the scenario's own lanes, as Search does.
func Predict(ctx context.Context, s *scenario.Scenario, within time.Duration) ([]Lane, error) {
	if err := Check(s); err != nil {
		return nil, err
	}
	return newExperiment(ctx, s, Options{Goal: Goal{Within: lane.Duration(within)}}).predictAll(s.Lanes), ctx.Err()
}

// Best is the name of the winner's lane, or of the nearest policy's if none meets the goal.
const Best = "best"

func proposedNames() []string {
	names := []string{Best}
	for i := range runnersUp {
		names = append(names, "runner-up-"+strconv.Itoa(i+1))
	}
	return names
}

func utilization(load scenario.Load, orders lane.Orders) float64 {
	if orders.Workers == lane.Unlimited {
		return 0
	}
	return load.Rate * orders.Work.Mean().Seconds() / float64(orders.Workers)
}
