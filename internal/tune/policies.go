package tune

import (
	"cmp"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/timing"
	"github.com/retrylab/retrylab/internal/tune/model"
	"github.com/retrylab/retrylab/retry"
)

// plain is a client with one attempt under the goal's deadline. All that is not searched stays as it is.
func plain(client lane.Client, goal Goal) lane.Client {
	client.Key, client.Deadline, client.Attempts = lane.KeyPerIntent, lane.Limit(goal.Within), 1
	client.Timeouts.Attempt, client.Timeouts.Server, client.Timeouts.PoolWait = 0, 0, 0
	client.Backoff, client.Hedge, client.Budget = lane.Defaults().Client.Backoff, nil, nil
	return client
}

// policies lists those to try: the plain one, the file's own, and then a grid. The grid is
// shuffled, so that a search which is cut short has seen some of everything.
func policies(s *scenario.Scenario, goal Goal) []lane.Client {
	first := s.Lanes[0].Settings
	base := plain(first.Client, goal)
	grid := slices.Concat(retrying(base, goal, first.Orders.Work), hedging(base, goal))
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(grid), func(i, j int) { grid[i], grid[j] = grid[j], grid[i] })
	all := []lane.Client{base}
	for _, l := range s.Lanes {
		own, c := l.Settings.Client, base
		c.Attempts, c.Backoff, c.Hedge, c.Budget = own.Attempts, own.Backoff, own.Hedge, own.Budget
		c.Timeouts.Attempt, c.Timeouts.Server, c.Timeouts.PoolWait = own.Timeouts.Attempt, own.Timeouts.Server, own.Timeouts.PoolWait
		if !slices.ContainsFunc(slices.Concat(all, grid), func(known lane.Client) bool { return reflect.DeepEqual(known, c) }) {
			all = append(all, c)
		}
	}
	return append(all, grid...)
}

func retrying(c lane.Client, goal Goal, work lane.Latency) (all []lane.Client) {
	timeouts := goal.parts(0.03, 0.06, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.42, 0.5, 0.6, 0.7, 0.8)
	for _, q := range []float64{0.9, 0.99, 0.999} {
		// With a margin, or a fixed work would time out on the overhead alone.
		if past := timing.Round(work.Quantile(q)*6/5+5*model.UsualOverhead, 2); past < time.Duration(goal.Within) && !slices.Contains(timeouts, past) {
			timeouts = append(timeouts, past)
		}
	}
	for _, timeout := range append(timeouts, 0) {
		c.Timeouts.Attempt = lane.Limit(timeout)
		if timeout > 0 {
			all = append(all, c)
		}
		all = append(all, variants(c, []int{2, 3, 4, 6}, goal.backoffs(), goal.budgets())...)
	}
	return all
}

func hedging(c lane.Client, goal Goal) (all []lane.Client) {
	for _, after := range goal.parts(0.03, 0.06, 0.1, 0.16, 0.25, 0.4) {
		for _, timeout := range append(goal.parts(0.5, 0.75), 0) {
			c.Hedge, c.Timeouts.Attempt = &lane.Hedge{After: lane.Duration(after)}, lane.Limit(timeout)
			all = append(all, variants(c, []int{2, 3, 5}, goal.backoffs()[:2], goal.budgets())...)
		}
	}
	return all
}

func variants(c lane.Client, attempts []int, backoffs []lane.Backoff, budgets []*lane.Budget) (all []lane.Client) {
	for _, c.Attempts = range attempts {
		for _, c.Backoff = range backoffs {
			for _, c.Budget = range budgets {
				all = append(all, c)
			}
		}
	}
	return all
}

// parts are round durations near those shares of the deadline, in rising order.
func (g Goal) parts(shares ...float64) (parts []time.Duration) {
	for _, share := range shares {
		parts = append(parts, max(timing.Round(time.Duration(share*float64(g.Within)), 2), time.Millisecond))
	}
	return slices.Compact(parts)
}

// backoffs all have jitter. The model has one client, and cannot show what many suffer without it.
func (g Goal) backoffs() []lane.Backoff {
	backoff := func(kind retry.BackoffKind, base, limit float64) lane.Backoff {
		return lane.Backoff{Kind: kind, Base: lane.Duration(g.parts(base)[0]), Cap: lane.Duration(g.parts(limit)[0])}
	}
	return []lane.Backoff{backoff(retry.FullJitter, 0.01, 0.08), backoff(retry.FullJitter, 0.05, 0.25), backoff(retry.EqualJitter, 0.2, 0.5)}
}

// budgets refill by less than the extra load that the goal allows, since they also start full.
func (g Goal) budgets() []*lane.Budget {
	refill := func(share float64) float64 { return math.Round(1000*min(max(share*(g.MaxLoad-1), 0.001), 5)) / 1000 }
	return []*lane.Budget{nil, {Tokens: 10, Refill: refill(0.5)}, {Tokens: 10, Refill: refill(0.9)}, {Tokens: 100, Refill: refill(0.9)}}
}

// bySimplicity puts first the policy with fewer mechanisms, and then that with fewer attempts.
func bySimplicity(a, b lane.Client) int {
	return cmp.Or(mechanisms(a)-mechanisms(b), a.Attempts-b.Attempts)
}

func mechanisms(c lane.Client) (n int) {
	// A file's own policy may lack jitter, and must not win a tie for it.
	unjittered := slices.Contains([]retry.BackoffKind{retry.None, retry.Constant, retry.Exponential}, c.Backoff.Kind)
	for _, used := range []bool{
		c.Attempts > 1, c.Attempts > 1 && unjittered, c.Hedge != nil, c.Budget != nil,
		c.Timeouts.Attempt > 0, c.Timeouts.Server > 0, c.Timeouts.PoolWait > 0,
	} {
		if used {
			n++
		}
	}
	return n
}
