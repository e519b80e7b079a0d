package model

import (
	"container/heap"
	"math"
	"slices"
	"time"

	"github.com/retrylab/retrylab/retry"
)

const never = time.Duration(math.MaxInt64)

// stage is how far a request has come at one of the three hops.
type stage uint8

const (
	absent    stage = iota // not yet there, or over
	delayed                // by a fault
	waiting                // for a connection or a worker
	sent                   // the client or the gateway holds a connection
	keyQueued              // it holds a worker, and waits for its key
	working
)

// timer is one of a request's clocks. Of two that are due together, the one listed first fires first.
type timer uint8

const (
	clientLimit timer = iota
	gatewayStep       // the end of a delay, and then the gateway's deadline
	ordersLimit
	ordersStep // the end of a delay, and then of the work
	hedgeDue
	retryDue
	timerCount
)

// request is one attempt of the client's, on its way through the gateway and orders.
type request struct {
	intent  *intent
	attempt retry.Attempt
	drawn   drawnAttempt

	client          stage
	gateway, orders visit
	// end is the earlier of the intent's deadline and the attempt's limit.
	end time.Duration

	timers [timerCount]time.Duration
	next   timer
	index  int // in the agenda, or -1
	// before and behind are its neighbours in the one queue in which it waits.
	before, behind *request
}

// visit is a request's state at a service.
type visit struct {
	stage stage
	// timeout is the time that the caller said was left, or never.
	timeout time.Duration
	// fault is the index of the one that acts on the request or its answer, or -1.
	fault int
}

// intent is one customer's call.
type intent struct {
	number        int
	due, deadline time.Duration
	call          retry.Call
	// requests are those that are not over everywhere, the oldest first.
	requests []*request
	keyHeld  bool
}

func (r *round) newRequest(in *intent, attempt retry.Attempt) *request {
	q := reuse(&r.spareRequests)
	*q = request{intent: in, attempt: attempt, index: -1, timers: [timerCount]time.Duration{never, never, never, never, never, never}}
	if r.Sticky && attempt.Number > 1 {
		q.drawn = r.draws.stickyAttempt(in.number, attempt.Number)
	} else {
		q.drawn = r.draws.attempt(in.number, attempt.Number)
	}
	in.requests = append(in.requests, q)
	return q
}

func reuse[T any](spare *[]*T) *T {
	last := len(*spare) - 1
	if last < 0 {
		return new(T)
	}
	item := (*spare)[last]
	*spare = (*spare)[:last]
	return item
}

// reschedule keeps a request in the agenda under its earliest timer, and frees one that is over.
func (r *round) reschedule(q *request) {
	if q.intent == nil {
		return
	}
	at := never
	for t, due := range &q.timers {
		if due < at {
			at, q.next = due, timer(t)
		}
	}
	switch {
	case at != never && q.index < 0:
		q.index, r.agenda = len(r.agenda), append(r.agenda, entry{at, q})
		heap.Fix(&r.agenda, q.index)
	case at != never:
		r.agenda[q.index].at = at
		heap.Fix(&r.agenda, q.index)
	case q.index >= 0:
		heap.Remove(&r.agenda, q.index)
		q.index = -1
	}
	if at == never && q.client == absent && q.orders.stage == absent {
		in := q.intent
		i := slices.Index(in.requests, q)
		if in.requests = slices.Delete(in.requests, i, i+1); len(in.requests) == 0 {
			r.spareIntents = append(r.spareIntents, in)
		}
		q.intent, r.spareRequests = nil, append(r.spareRequests, q)
	}
}

// agenda is a heap with one entry for each request, so a limit that never fires costs nothing.
type agenda []entry

type entry struct {
	at      time.Duration
	request *request
}

func (a *agenda) Len() int           { return len(*a) }
func (a *agenda) Less(i, j int) bool { return (*a)[i].at < (*a)[j].at }

func (a *agenda) Swap(i, j int) {
	entries := *a
	entries[i], entries[j] = entries[j], entries[i]
	entries[i].request.index, entries[j].request.index = i, j
}

// Push is not used: passing an entry as an interface would allocate.
func (a *agenda) Push(e any) { *a = append(*a, e.(entry)) }

func (a *agenda) Pop() any {
	*a = (*a)[:len(*a)-1]
	return nil
}
