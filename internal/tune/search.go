package tune

import (
	"slices"

	"github.com/retrylab/retrylab/internal/lane"
)

const (
	finalists = 12
	// maxFinals is how many sets of finalists may fail on fresh seeds before the search gives up.
	maxFinals = 3
	// fewFinalists are judged in a hurry, and for the policy that comes nearest to a goal that none meets.
	fewFinalists = 4
)

// findings is the result of a search. best is the nearest policy if none met the goal.
type findings struct {
	met                 bool
	best                *candidate
	runnersUp, screened []*candidate
}

// search leaves out the sticky latencies unless it is thorough: they decide which policy wins, not whether one does.
func (e *experiment) search(clients []lane.Client, thorough bool) findings {
	found := findings{screened: e.screen(clients, thorough)}
	waiting := those(found.screened, func(c *candidate) bool { return e.Goal.nearlyMetBy(c.usual) })
	var winners []*candidate
	for final := 0; final < maxFinals && len(winners) == 0 && len(waiting) > 0 && (final == 0 || !e.hurried()); final++ {
		var chosen []*candidate
		chosen, waiting = e.finalists(waiting)
		winners = those(e.judge(chosen, thorough), e.qualifies)
	}
	if len(winners) == 0 {
		nearest := e.nearest(found.screened, thorough)
		if winners = those(nearest, e.qualifies); len(winners) == 0 {
			found.best = e.Goal.mostSuccessful(prefer(nearest, func(c *candidate) bool { return e.Goal.metBy(c.usual) }))
			return found
		}
	}
	ranked, _ := pick(winners, 1+runnersUp, varied(e.Goal.choose))
	found.met, found.best, found.runnersUp = true, ranked[0], ranked[1:]
	return found
}

func (e *experiment) qualifies(c *candidate) bool {
	return e.Goal.metBy(c.usual) && c.recovery.Recovers
}

// screen plays every policy on the same draws. In a hurry it plays at least the first.
func (e *experiment) screen(clients []lane.Client, thorough bool) []*candidate {
	all := make([]*candidate, len(clients))
	for i, client := range clients {
		all[i] = &candidate{client: client}
	}
	stage := "trying policies"
	if !thorough {
		stage = "trying more capacity"
	}
	e.each(stage, all, func(c *candidate) {
		if e.hurried() && c != all[0] {
			return
		}
		c.screening = e.play(e.screening, e.setup(c.client))
		c.usual, c.sticky = c.screening, c.screening
		if thorough && e.Goal.nearlyMetBy(c.usual) {
			c.sticky = e.playSticky(e.screening, c.client, c.usual)
		}
	})
	return those(all, func(c *candidate) bool { return c.screening.intents > 0 })
}

// finalists takes the most promising policies that recover from an outage. Since the screening may
// have been lucky, some are taken for a stricter goal, and some for their success alone.
func (e *experiment) finalists(waiting []*candidate) (chosen, rest []*candidate) {
	stricter := e.Goal
	stricter.Success += (1 - stricter.Success) / 2
	choosers := []chooser{e.Goal.choose, stricter.choose, e.Goal.mostSuccessful, varied(e.Goal.choose)}
	wanted := finalists
	if e.hurried() {
		wanted = fewFinalists
	}
	for rest = waiting; len(chosen) < wanted && len(rest) > 0; {
		var next []*candidate
		next, rest = pick(rest, max(wanted-len(chosen), fewFinalists), choosers...)
		e.testRecovery(next)
		if chosen = append(chosen, those(next, func(c *candidate) bool { return c.recovery.Recovers })...); e.hurried() {
			break
		}
	}
	return chosen, rest
}

func (e *experiment) testRecovery(candidates []*candidate) {
	e.progress("trying outages", 0, 0)
	onAllCores(len(candidates), func(i int) {
		if c := candidates[i]; c.recovery == nil {
			c.recovery = e.recovery(c.client)
		}
	})
}

// judge plays candidates on seeds that had no part in choosing them.
func (e *experiment) judge(candidates []*candidate, thorough bool) []*candidate {
	e.each("judging on fresh seeds", those(candidates, func(c *candidate) bool { return !c.judged }), func(c *candidate) {
		c.usual, c.judged = e.play(e.fresh, e.setup(c.client)), true
		if c.sticky = c.usual; thorough {
			c.sticky = e.playSticky(e.fresh, c.client, c.usual)
		}
	})
	return candidates
}

// nearest judges the most successful policies that keep to the load, as the plain one always does.
func (e *experiment) nearest(screened []*candidate, thorough bool) []*candidate {
	light := func(c *candidate) bool { return c.usual.load.mean <= e.Goal.MaxLoad }
	next, _ := pick(those(screened, func(c *candidate) bool { return light(c) && !c.judged }), fewFinalists,
		e.Goal.mostSuccessful, func(from []*candidate) *candidate { return slices.MaxFunc(from, bySuccess) })
	e.judge(next, thorough)
	nearest := prefer(those(screened, func(c *candidate) bool { return c.judged }), light)
	e.testRecovery(nearest)
	return nearest
}
