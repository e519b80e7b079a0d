package check

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/timing"
)

const (
	burstSize = 50
	// burstGather is how long a burst waits for all its connections. A server with a short
	// backlog accepts the last ones only after it has answered the first.
	burstGather  = time.Second
	pollInterval = 100 * time.Millisecond
	// maxErrors is how often a request is sent while it gets a server error, which may be chance.
	maxErrors = 3
)

// A trial is one run of a probe, under keys of its own. It notes what it sends, for the curl
// lines and for the count.
type trial struct {
	*Check
	steps []step
}

// A step is a request, the way it was sent, and every answer that it got.
type step struct {
	request
	atOnce bool
	hangUp time.Duration
	// replyLost means that the endpoint did not get the reply of its dependency.
	replyLost bool
	answers   []answer
}

// write makes a new write, for a probe to repeat.
func (t *trial) write(ctx context.Context) (request, answer) {
	if t.latency == 0 {
		return t.firstWrite(ctx)
	}
	r := newRequest(t.bodies.original)
	return r, t.send(ctx, r)
}

// finishedWrite is write with the latest answer. An endpoint that answers 202 may hold the key until
// its work is done, and then give the id of the result.
func (t *trial) finishedWrite(ctx context.Context) (request, answer) {
	r, first := t.write(ctx)
	if first.confirmed && first.deferred() {
		if latest := t.resend(ctx, r); latest.confirmed && !latest.deferred() {
			return r, latest
		}
	}
	return r, first
}

// firstWrite also learns the endpoint's latency, whether it wants its keys in quotes, and where its ids are.
func (t *trial) firstWrite(ctx context.Context) (request, answer) {
	e, r := t.endpoint, newRequest(t.bodies.original)
	a := t.sendWhile(ctx, r, answer.overloaded)
	if malformed := a.keyRefused() && !a.inProgress(); malformed && !e.quoteKey && e.keyPath == "" {
		// An endpoint that follows the IETF draft to the letter refuses a key without quotes.
		e.quoteKey, t.steps = true, nil
		r = newRequest(r.body)
		if quoted := t.sendWhile(ctx, r, answer.overloaded); quoted.accepted() {
			a = quoted
		} else {
			e.quoteKey = false // as it was for the answer that is reported
		}
	}
	needsID := e.idSource == idInHeader || t.counter == nil && !e.idempotentMethod()
	if a.deferred() && !a.confirmed && needsID {
		a = t.resend(ctx, r) // the id may come with the end of the work
	}
	switch {
	case !a.accepted() || !a.confirmed && needsID:
		return r, a
	case !a.confirmed:
		e.idSource, t.oneID, a.confirmed = idNowhere, true, true
		t.steps[len(t.steps)-1].answers = []answer{a}
	case e.idSource == idUnknown && e.idInBody(a) != "":
		e.idSource = idInBody
	default:
		e.idSource = idInHeader
	}
	t.latency = max(a.took, time.Microsecond)
	return r, a
}

// newKeyWorks tells an endpoint that fails one key from one that has begun to fail them all.
func (t *trial) newKeyWorks(ctx context.Context) bool {
	return t.send(ctx, newRequest(t.bodies.original)).confirmed
}

// send waits out an overload, and a 202 that has no id yet.
func (t *trial) send(ctx context.Context, r request) answer {
	return t.sendWhile(ctx, r, orServerError(func(a answer) bool { return a.overloaded() || a.deferred() && a.inProgress() }))
}

// resend does as a good client does after a doubtful attempt: it also waits out a key in progress.
func (t *trial) resend(ctx context.Context, r request) answer {
	return t.sendWhile(ctx, r, orServerError(func(a answer) bool { return a.overloaded() || a.inProgress() && !t.hasID(a) }))
}

func orServerError(again func(answer) bool) func(answer) bool {
	errorsSeen := 0
	return func(a answer) bool {
		if !a.serverError() {
			return again(a)
		}
		errorsSeen++
		return errorsSeen < maxErrors
	}
}

// hasID reports a refusal with the body of a success, which is how some APIs replay.
func (t *trial) hasID(a answer) bool {
	return a.status == http.StatusConflict && t.refusesRepeats && t.endpoint.idInBody(a) != ""
}

func (t *trial) sendWhile(ctx context.Context, r request, again func(answer) bool) answer {
	deadline := time.Now().Add(t.patience + t.latency)
	s := step{request: r}
	for wait := pollInterval; ; wait = min(2*wait, time.Second) {
		a := t.endpoint.attempt(ctx, r, nil, 0)
		s.answers = append(s.answers, a)
		left := time.Until(deadline)
		if !again(a) || left <= 0 || timing.Sleep(ctx, min(max(wait, a.retryAfter), left)) != nil {
			t.steps = append(t.steps, s)
			return a
		}
	}
}

// burst connects first and then sends on all connections together, to hit a narrow race.
func (t *trial) burst(ctx context.Context, r request) []answer {
	gathering, release := context.WithTimeout(ctx, min(burstGather, t.endpoint.timeout/2))
	defer release()
	answers := make([]answer, burstSize)
	var connecting, sending sync.WaitGroup
	connecting.Add(burstSize)
	for i := range answers {
		sending.Go(func() {
			arrive := sync.OnceFunc(connecting.Done)
			defer arrive()
			answers[i] = t.endpoint.attempt(ctx, r, func() { arrive(); <-gathering.Done() }, 0)
		})
	}
	connecting.Wait()
	release()
	sending.Wait()
	t.steps = append(t.steps, step{request: r, atOnce: true, answers: answers})
	return answers
}

// hangUp leaves when the endpoint should be halfway through its work.
func (t *trial) hangUp(ctx context.Context, r request) answer {
	after := t.latency / 2
	a := t.endpoint.attempt(ctx, r, nil, after)
	t.steps = append(t.steps, step{request: r, hangUp: after, answers: []answer{a}})
	return a
}
