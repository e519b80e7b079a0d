package tune

import (
	"cmp"
	"math"
	"slices"

	"github.com/retrylab/retrylab/internal/lane"
)

// When slow intents stay slow, a policy has collapsed if it has so much less success than the most
// robust one. Within stickySlack it is as good.
const stickyCollapse, stickySlack = 0.05, 0.01

// candidate is a policy, and what is known of it so far.
type candidate struct {
	client    lane.Client
	screening estimate
	// usual and sticky are from the screening, until the policy has been judged on fresh seeds.
	usual, sticky estimate
	judged        bool
	recovery      *Recovery // nil until it is tested
}

// MetBy reports whether both figures are good enough.
func (g Goal) MetBy(f Figures) bool {
	const floatError = 1e-9
	return f.Success >= g.Success-floatError && f.Load <= g.MaxLoad+floatError
}

func (g Goal) metBy(e estimate) bool { return g.MetBy(Figures{e.success.mean, e.load.mean}) }

// clearedBy asks for a margin: the goal must hold in 95% of rounds, or of stretches of
// screeningIntents if a round has fewer.
func (g Goal) clearedBy(e estimate) bool {
	deviation := e.success.deviation
	if len(e.success.values) < 3 {
		deviation = math.Sqrt(e.success.mean * (1 - e.success.mean) / e.intents)
	}
	return g.metBy(e) && e.success.mean-z95*deviation*math.Sqrt(min(e.intents/screeningIntents, 1)) >= g.Success
}

// nearlyMetBy lets through a policy that may only have been unlucky in the screening.
func (g Goal) nearlyMetBy(e estimate) bool {
	return e.success.mean >= g.Success-max(min((1-g.Success)/2, 0.03), 0.001) && e.load.mean <= g.MaxLoad+0.02
}

// choose takes the policy to recommend. Each preference narrows the choice, unless none has it.
func (g Goal) choose(from []*candidate) *candidate {
	from = prefer(from, func(c *candidate) bool { return g.metBy(c.usual) })
	from = prefer(robust(from, stickyCollapse), func(c *candidate) bool { return g.clearedBy(c.usual) })
	return g.mostSuccessful(robust(from, stickySlack))
}

func robust(from []*candidate, slack float64) []*candidate {
	top := slices.MaxFunc(from, func(a, b *candidate) int { return cmp.Compare(a.sticky.success.mean, b.sticky.success.mean) })
	return those(from, func(c *candidate) bool { return c.sticky.success.mean >= top.sticky.success.mean-slack })
}

// mostSuccessful takes the simplest of those that cannot be told from the best. A twentieth of the
// failures that the goal allows is no difference.
func (g Goal) mostSuccessful(from []*candidate) *candidate {
	top := slices.MaxFunc(from, bySuccess)
	tied := those(from, func(c *candidate) bool { return !top.usual.success.beats(c.usual.success, (1-g.Success)/20) })
	return slices.MinFunc(tied, func(a, b *candidate) int {
		return cmp.Or(bySimplicity(a.client, b.client), byLoad(a, b), bySuccess(b, a))
	})
}

func bySuccess(a, b *candidate) int { return cmp.Compare(a.usual.success.mean, b.usual.success.mean) }
func byLoad(a, b *candidate) int    { return cmp.Compare(a.usual.load.mean, b.usual.load.mean) }

func those(from []*candidate, wanted func(*candidate) bool) []*candidate {
	return slices.DeleteFunc(slices.Clone(from), func(c *candidate) bool { return !wanted(c) })
}

func prefer(from []*candidate, wanted func(*candidate) bool) []*candidate {
	if some := those(from, wanted); len(some) > 0 {
		return some
	}
	return from
}

type chooser func([]*candidate) *candidate

// pick lets the choosers take turns until they have count candidates, and returns the rest too.
func pick(from []*candidate, count int, choosers ...chooser) (picked, rest []*candidate) {
	for rest = from; len(picked) < count && len(rest) > 0; {
		next := choosers[len(picked)%len(choosers)](rest)
		picked, rest = append(picked, next), those(rest, func(c *candidate) bool { return c != next })
	}
	return picked, rest
}

// varied makes a chooser prefer a policy that is unlike those it has taken, and not just an attempt longer.
func varied(choose chooser) chooser {
	type shape struct {
		timeouts lane.Timeouts
		hedge    lane.Hedge
		budget   bool
	}
	shapeOf := func(c *candidate) shape {
		return shape{c.client.Timeouts, *cmp.Or(c.client.Hedge, &lane.Hedge{}), c.client.Budget != nil}
	}
	taken := map[shape]bool{}
	return func(from []*candidate) *candidate {
		next := choose(prefer(from, func(c *candidate) bool { return !taken[shapeOf(c)] }))
		taken[shapeOf(next)] = true
		return next
	}
}
