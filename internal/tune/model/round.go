package model

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/retry"
)

// UsualOverhead is about what the real services add to a request on an idle machine, most of it in the commit.
const UsualOverhead = 2 * time.Millisecond

// Setup is how a round is played. The work and the faults are those of the Draws.
type Setup struct {
	lane.Settings
	// Within is how soon a confirmation must come to count.
	Within time.Duration
	// Overhead is added to the work of every request.
	Overhead time.Duration
	// Sticky gives every attempt the latency of its intent's first.
	Sticky bool
	// Outage, if set, is one more fault, which meets every attempt while it is active.
	Outage *lane.Fault
	// From leaves out of the counts the intents that are due earlier.
	From time.Duration
}

// Counts is what came of a round.
type Counts struct {
	Intents, Attempts, Hedges int
	// Confirmed counts the intents that were confirmed in time.
	Confirmed int
}

// Success is the share of intents that were confirmed in time.
func (c Counts) Success() float64 { return float64(c.Confirmed) / float64(max(c.Intents, 1)) }

// Load is attempts for each intent.
func (c Counts) Load() float64 { return float64(c.Attempts) / float64(max(c.Intents, 1)) }

// round is the state of one playing.
type round struct {
	Setup
	draws *Draws
	// faults are the lane's, and then the outage. certain has the outage's bit.
	faults  []lane.Fault
	certain faultSet
	policy  retry.Policy
	answers answers

	now                              time.Duration
	agenda                           agenda
	clientPool, gatewayPool, workers resource
	counts                           Counts

	// These are kept for reuse, so that a round allocates only for what is in flight at once.
	plan          fault.Plan
	spareRequests []*request
	spareIntents  []*intent
}

// Play plays one round. The settings must have passed Check.
func Play(draws *Draws, setup Setup) Counts {
	r := &round{
		Setup: setup, draws: draws, faults: draws.faults, policy: client.Retries(setup.Client.Policy),
		clientPool:  resource{size: lane.Count(setup.Client.Pool.Size)},
		gatewayPool: resource{size: lane.Count(setup.Gateway.Pool.Size)},
		workers:     resource{size: setup.Orders.Workers},
	}
	if setup.Outage != nil {
		r.faults, r.certain = append(slices.Clone(r.faults), *setup.Outage), 1<<len(r.faults)
	}
	if budget := setup.Client.Budget; budget != nil {
		r.policy.Budget = retry.NewBudget(budget.Tokens, budget.Refill)
	}
	r.answers = newAnswers(setup.Client.Policy, r.faults)
	for i := range draws.intents {
		due := draws.intents[i].due
		r.runUntil(due)
		r.now = due
		r.arrive(i + 1)
	}
	r.runUntil(never - 1)
	return r.counts
}

func (r *round) runUntil(end time.Duration) {
	for len(r.agenda) > 0 && r.agenda[0].at <= end {
		q := r.agenda[0].request
		r.now, q.timers[q.next] = r.agenda[0].at, never
		switch q.next {
		case clientLimit:
			r.clientTimesOut(q)
		case gatewayStep:
			r.stepGateway(q)
		case ordersLimit:
			r.ordersAnswers(q, r.answers.timeout)
		case ordersStep:
			r.stepOrders(q)
		case hedgeDue:
			r.hedge(q.intent)
		case retryDue:
			r.begin(q.intent)
		}
		r.settle(q)
	}
}

// after is the time at which a limit that starts now passes.
func (r *round) after(limit lane.Limit) time.Duration {
	if limit == 0 {
		return never
	}
	return r.now + time.Duration(limit)
}

// settle follows every change to a request. It moves the request to its next timer, and lets in
// whoever waits for what it gave up. Doing that last keeps one step from running inside another.
func (r *round) settle(q *request) {
	r.reschedule(q)
	for {
		if next := r.workers.admit(); next != nil {
			r.lockKey(next)
			r.reschedule(next)
		} else if next := r.gatewayPool.admit(); next != nil {
			r.reachOrders(next)
			r.reschedule(next)
		} else if next := r.clientPool.admit(); next != nil {
			r.reachGateway(next)
			r.reschedule(next)
		} else {
			return
		}
	}
}
