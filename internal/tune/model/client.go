package model

import (
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/retry"
)

func (r *round) arrive(number int) {
	in := reuse(&r.spareIntents)
	*in = intent{number: number, due: r.now, deadline: r.after(r.Client.Deadline), call: retry.NewCall(&r.policy), requests: in.requests}
	if in.due >= r.From {
		r.counts.Intents++
	}
	r.begin(in)
}

func (r *round) moment(in *intent) retry.Moment {
	if in.deadline == never {
		return retry.Moment{Left: retry.NoDeadline}
	}
	return retry.Moment{Left: in.deadline - r.now}
}

func (r *round) begin(in *intent) {
	if attempt, stop := in.call.Begin(r.moment(in)); stop == "" {
		r.send(in, attempt)
	}
}

func (r *round) hedge(in *intent) {
	if attempt, allowed := in.call.Hedge(r.moment(in)); allowed {
		if in.due >= r.From {
			r.counts.Hedges++
		}
		r.send(in, attempt)
	}
}

func (r *round) send(in *intent, attempt retry.Attempt) {
	if in.due >= r.From {
		r.counts.Attempts++
	}
	q := r.newRequest(in, attempt)
	q.end = min(in.deadline, r.after(r.Client.Timeouts.Attempt))
	q.timers[hedgeDue] = r.after(lane.Limit(r.policy.HedgeAfter))
	if r.clientPool.take() {
		r.reachGateway(q)
	} else {
		q.client, q.timers[clientLimit] = waiting, min(q.end, r.after(r.Client.Timeouts.PoolWait))
		r.clientPool.enqueue(q)
	}
	r.reschedule(q)
}

func (r *round) clientTimesOut(q *request) {
	if q.client == waiting {
		r.clientGets(q, r.answers.timedOutUnsent)
	} else {
		r.clientGets(q, r.answers.timedOut)
	}
}

// clientGets ends an attempt, and does what the policy decides.
func (r *round) clientGets(q *request, given answer) {
	r.clientLeaves(q)
	in, random := q.intent, 0.0
	if given.Retryable {
		random = r.draws.seed.Draw(pathAt(shop.Gateway, in.number, in.call.Attempts()), lane.ForJitter)
	}
	next := in.call.Next(q.attempt, *given, r.moment(in), random)
	if next.Pending {
		return
	}
	if next.Stop == "" {
		q.timers[retryDue] = r.now + next.Wait
	} else if next.Stop == retry.StopConfirmed && r.now-in.due <= r.Within && in.due >= r.From {
		r.counts.Confirmed++
	}
	q.timers[hedgeDue] = never
	for i := len(in.requests) - 1; i >= 0; i-- { // backwards, since those that are over drop out
		if other := in.requests[i]; other != q {
			other.timers[hedgeDue] = never
			r.clientLeaves(other)
			r.reschedule(other)
		}
	}
}

func (r *round) clientLeaves(q *request) {
	r.clientPool.leave(q, q.client)
	q.client, q.timers[clientLimit] = absent, never
	r.gatewayLeaves(q)
}

// promised is the time left that a caller passes on. As in a real round it is rounded up, so that
// the caller's own limit fires first.
func (r *round) promised(propagate bool, end time.Duration) time.Duration {
	if !propagate || end == never {
		return never
	}
	return end - r.now + time.Millisecond
}

// limit is the earlier of what the caller promised and the service's own deadline. Both count from
// the end of a fault's delay.
func (r *round) limit(v visit, own lane.Limit) time.Duration {
	if v.timeout == never {
		return r.after(own)
	}
	return min(r.now+v.timeout, r.after(own))
}
