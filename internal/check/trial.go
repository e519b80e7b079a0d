package check

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/retrylab/retrylab/internal/timing"
)

const (
	burstSize = 50
	// burstGather is how long a burst waits for all its connections. A server with a short
	// backlog accepts the last ones only after it has answered the first.
	burstGather  = time.Second
	pollInterval = 100 * time.Millisecond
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
	atOnce  bool
	hangUp  time.Duration
	answers []answer
}

func newRequest(b *body) request { return request{key: uuid.NewString(), body: b} }

// firstWrite makes the write that a probe goes on to repeat. The very first also learns the
// endpoint's latency, and whether it wants its keys in quotes.
func (t *trial) firstWrite(ctx context.Context) (request, answer) {
	r := newRequest(t.bodies.original)
	a := t.send(ctx, r)
	if t.latency > 0 {
		return r, a
	}
	if malformed := a.keyRefused() && !a.inProgress(); malformed && !t.endpoint.quoteKey {
		// An endpoint that follows the IETF draft to the letter refuses a key without quotes.
		t.endpoint.quoteKey, t.steps = true, nil
		r = newRequest(r.body)
		if quoted := t.send(ctx, r); quoted.accepted() {
			a = quoted
		}
	}
	if a.confirmed() {
		t.latency = max(a.took, time.Microsecond)
	}
	return r, a
}

// send waits out an overload.
func (t *trial) send(ctx context.Context, r request) answer {
	return t.sendWhile(ctx, r, answer.overloaded)
}

// resend does as a good client does after a doubtful attempt: it also waits out a key in progress.
func (t *trial) resend(ctx context.Context, r request) answer {
	return t.sendWhile(ctx, r, func(a answer) bool { return a.overloaded() || a.inProgress() })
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

// expectedEffects allows one effect a key: certainly where it was accepted, and perhaps where it
// got anything but refusals.
func (t *trial) expectedEffects() (least, most int) {
	certain, possible := map[string]bool{}, map[string]bool{}
	for _, s := range t.steps {
		for _, a := range s.answers {
			if a.accepted() {
				certain[s.key] = true
			}
			if !a.refused() {
				possible[s.key] = true
			}
		}
	}
	return len(certain), len(possible)
}

// describe puts an answer into words that are safe to print, to follow "got".
func (t *trial) describe(a answer) string {
	switch {
	case errors.As(a.err, new(x509.UnknownAuthorityError)):
		return "no answer (its certificate is not trusted: name it with --cacert)"
	case a.err != nil:
		return fmt.Sprintf("no usable answer (%s)", t.secrets.excerpt(a.err.Error()))
	case a.confirmed():
		return fmt.Sprintf("%d with id %s", a.status, t.secrets.excerpt(a.id))
	case a.status/100 == 3:
		return fmt.Sprintf("%d, a redirect, which is never followed: give the final URL", a.status)
	}
	text := t.secrets.excerpt(a.body)
	if text == "" {
		text = http.StatusText(a.status)
	}
	if a.accepted() {
		return fmt.Sprintf("%d with no id at --id-path %q (%s)", a.status, t.endpoint.idPath, text)
	}
	return fmt.Sprintf("%d (%s)", a.status, text)
}
