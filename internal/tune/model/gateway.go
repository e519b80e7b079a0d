package model

import "github.com/retrylab/retrylab/internal/shop"

// reachGateway follows once the client has a connection.
func (r *round) reachGateway(q *request) {
	q.client, q.timers[clientLimit] = sent, min(q.end, r.after(r.Client.Timeouts.Server))
	delay, index := r.meetFaults(q, shop.Gateway)
	q.gateway = visit{stage: delayed, timeout: r.promised(r.Client.Propagate, q.end), fault: index}
	if delay > 0 {
		q.timers[gatewayStep] = r.now + delay
	} else {
		r.stepGateway(q)
	}
}

func (r *round) stepGateway(q *request) {
	switch {
	case q.gateway.stage == waiting:
		r.gatewayAnswers(q, r.answers.unavailable)
	case q.gateway.stage == sent:
		r.gatewayAnswers(q, r.answers.timeout)
	case !r.handled(q.gateway.fault):
		r.gatewayAnswers(q, nil)
	default:
		q.timers[gatewayStep] = r.limit(q.gateway, r.Gateway.Deadline)
		if r.gatewayPool.take() {
			r.reachOrders(q)
		} else {
			q.gateway.stage = waiting
			r.gatewayPool.enqueue(q)
		}
	}
}

func (r *round) gatewayAnswers(q *request, given answer) {
	if given = r.through(q.gateway.fault, given); given != nil {
		r.clientGets(q, given)
	} else {
		r.gatewayLeaves(q)
	}
}

func (r *round) gatewayLeaves(q *request) {
	r.gatewayPool.leave(q, q.gateway.stage)
	q.gateway.stage, q.timers[gatewayStep] = absent, never
	r.callerLeavesOrders(q)
}
