package model

import (
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

// reachOrders follows once the gateway has a connection.
func (r *round) reachOrders(q *request) {
	q.gateway.stage = sent
	delay, index := r.meetFaults(q, shop.Orders)
	q.orders = visit{stage: delayed, timeout: r.promised(r.Gateway.Propagate, q.timers[gatewayStep]), fault: index}
	if delay > 0 {
		q.timers[ordersStep] = r.now + delay
	} else {
		r.stepOrders(q)
	}
}

func (r *round) stepOrders(q *request) {
	switch {
	case q.orders.stage == working:
		r.ordersAnswers(q, r.answers.placed)
	case !r.handled(q.orders.fault):
		r.ordersAnswers(q, nil)
	default:
		q.timers[ordersLimit] = r.limit(q.orders, r.Orders.Deadline)
		r.takeWorker(q)
	}
}

func (r *round) takeWorker(q *request) {
	switch {
	case r.workers.take():
		r.lockKey(q)
	case r.Orders.Queue != lane.Unlimited && r.workers.queued >= r.Orders.Queue:
		r.ordersAnswers(q, r.answers.overloaded)
	default:
		q.orders.stage = waiting
		r.workers.enqueue(q)
	}
}

// lockKey follows once the request has a worker, which it keeps while it waits for its key.
func (r *round) lockKey(q *request) {
	q.orders.stage = keyQueued
	if !q.intent.keyHeld || r.Client.Key == lane.KeyPerAttempt {
		r.work(q)
	} else if r.Orders.InFlight == lane.Reject {
		r.ordersAnswers(q, r.answers.inProgress)
	}
}

// work takes as long for a replay as for a new order.
func (r *round) work(q *request) {
	q.intent.keyHeld, q.orders.stage = true, working
	q.timers[ordersStep] = r.now + q.drawn.work + r.Overhead
}

func (r *round) ordersAnswers(q *request, given answer) {
	r.leaveOrders(q)
	if given = r.through(q.orders.fault, given); given == r.answers.broken {
		given = r.answers.badUpstream
	}
	if given != nil && q.gateway.stage == sent {
		r.gatewayAnswers(q, given)
	}
}

func (r *round) callerLeavesOrders(q *request) {
	if q.orders.stage != absent && r.Orders.OnCancel == lane.Abandon {
		r.leaveOrders(q)
	}
}

func (r *round) leaveOrders(q *request) {
	left := q.orders.stage
	r.workers.leave(q, left)
	q.orders.stage, q.timers[ordersStep], q.timers[ordersLimit] = absent, never, never
	if left != working {
		return
	}
	q.intent.keyHeld = false
	for _, next := range q.intent.requests {
		if next.orders.stage == keyQueued {
			r.work(next)
			r.reschedule(next)
			return
		}
	}
}
