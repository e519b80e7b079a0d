package model

import "github.com/retrylab/retrylab/internal/lane"

// resource is a pool of connections or of workers, with a queue that is served in order.
type resource struct {
	size, used, queued lane.Count
	first, last        *request
}

func (p *resource) free() bool { return p.size == lane.Unlimited || p.used < p.size }

// take reports whether there is one to be had without waiting.
func (p *resource) take() bool {
	if p.first != nil || !p.free() {
		return false
	}
	p.used++
	return true
}

func (p *resource) enqueue(q *request) {
	if q.before = p.last; p.last == nil {
		p.first = q
	} else {
		p.last.behind = q
	}
	p.last = q
	p.queued++
}

func (p *resource) dequeue(q *request) {
	if q.before == nil {
		p.first = q.behind
	} else {
		q.before.behind = q.behind
	}
	if q.behind == nil {
		p.last = q.before
	} else {
		q.behind.before = q.before
	}
	q.before, q.behind = nil, nil
	p.queued--
}

// admit returns the first in the queue, if it can now have one.
func (p *resource) admit() *request {
	q := p.first
	if q == nil || !p.free() {
		return nil
	}
	p.dequeue(q)
	p.used++
	return q
}

// leave gives up whatever a request at that stage has: a place in the queue, or one of the pool.
func (p *resource) leave(q *request, at stage) {
	switch at {
	case waiting:
		p.dequeue(q)
	case sent, keyQueued, working:
		p.used--
	case absent, delayed:
	}
}
