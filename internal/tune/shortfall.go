package tune

import (
	"slices"
	"sort"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/tune/model"
)

// mostCapacity is the most workers, and the largest pool, that a scenario can have.
const mostCapacity = 10_000

// Shortfall says what would meet a goal that no policy met. Each claim has been played on fresh seeds.
type Shortfall struct {
	// Workers and Pool are the workers, and the size of both pools, with which some policy meets the
	// goal and recovers. Each is 0 if more of it is not needed, or not enough.
	Workers int `json:"workers"`
	Pool    int `json:"pool"`
	// Unlimited is the nearest policy's figures, if none qualifies even with all the capacity that it wants.
	Unlimited *Prediction `json:"unlimited"`
	// Heavier is the figures of a policy that reaches the success and recovers, but with too much load.
	Heavier *Prediction `json:"heavier"`
}

func (e *experiment) explain(found findings) *Shortfall {
	s := &Shortfall{Heavier: e.heavier(found.screened)}
	var clients []lane.Client
	for _, c := range found.screened {
		clients = append(clients, c.client)
	}
	roomy := e.resized(mostCapacity, mostCapacity).search(clients, false)
	if !roomy.met {
		s.Unlimited = new(roomy.best.usual.prediction())
	} else {
		// With little to spare, a policy that is gentle on the workers may need fewer than the best does.
		gentle := slices.MinFunc(prefer(roomy.screened, func(c *candidate) bool { return e.Goal.clearedBy(c.usual) }), byLoad)
		s.Workers, s.Pool = e.enoughCapacity([]lane.Client{roomy.best.client, gentle.client}, e.Goal.clearedBy(roomy.best.usual))
	}
	if e.hurried() {
		return nil // it may not have tried all
	}
	return s
}

func (e *experiment) heavier(screened []*candidate) *Prediction {
	anyLoad := e.Goal
	anyLoad.MaxLoad = mostCapacity
	heavy := func(c *candidate) bool { return anyLoad.metBy(c.usual) && !e.Goal.metBy(c.usual) }
	lightest := func(from []*candidate) *candidate { return slices.MinFunc(from, byLoad) }
	tried, _ := pick(those(screened, heavy), fewFinalists, lightest, anyLoad.mostSuccessful)
	e.testRecovery(e.judge(tried, false))
	if tried = those(tried, func(c *candidate) bool { return heavy(c) && c.recovery.Recovers }); len(tried) == 0 {
		return nil
	}
	return new(lightest(tried).usual.prediction())
}

// resized has at least so many workers, and pools of at least that size.
func (e *experiment) resized(workers, pool int) *experiment {
	s := e.settings
	if s.Orders.Workers != lane.Unlimited {
		s.Orders.Workers = max(s.Orders.Workers, lane.Count(workers))
	}
	s.Client.Pool.Size, s.Gateway.Pool.Size = max(s.Client.Pool.Size, pool), max(s.Gateway.Pool.Size, pool)
	return e.withCapacity(s)
}

// enoughCapacity takes policies of which one qualifies with the most capacity. It adds to the pools only if it must.
func (e *experiment) enoughCapacity(clients []lane.Client, withMargin bool) (workers, pool int) {
	enough := func(workers, pool int) bool {
		e.progress("sizing the workers and pools", 0, 0)
		trial, qualified := e.resized(workers, pool), make([]bool, len(clients))
		onAllCores(len(clients), func(i int) {
			usual := trial.play(trial.fresh, trial.setup(clients[i]))
			qualified[i] = e.Goal.metBy(usual) && (!withMargin || e.Goal.clearedBy(usual)) && trial.recovery(clients[i]).Recovers
		})
		return e.hurried() || slices.Contains(qualified, true)
	}
	if !enough(mostCapacity, 0) {
		pool = least(min(e.settings.Client.Pool.Size, e.settings.Gateway.Pool.Size), func(n int) bool { return enough(mostCapacity, n) })
	}
	if has := e.settings.Orders.Workers; has != lane.Unlimited && (pool == 0 || !enough(0, pool)) {
		// With fewer than this the queue grows for ever, though a short round may not show it.
		fullyBusy := e.load.Rate * (e.settings.Orders.Work.Mean() + model.UsualOverhead).Seconds()
		workers = least(min(max(int(has), int(fullyBusy)), mostCapacity), func(n int) bool { return enough(n, pool) })
	}
	return workers, pool
}

// least finds a number above tooFew that is enough, with one less that is not. mostCapacity must be enough.
func least(tooFew int, enough func(int) bool) int {
	high := min(2*tooFew, mostCapacity)
	for high < mostCapacity && !enough(high) {
		tooFew, high = high, min(2*high, mostCapacity)
	}
	return min(tooFew+1+sort.Search(high-tooFew-1, func(i int) bool { return enough(tooFew + 1 + i) }), high)
}
