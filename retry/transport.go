package retry

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/retrylab/retrylab/phase"
)

const defaultAttempts = 3

// A Transport is an [http.RoundTripper] that retries under a Policy. The zero
// value makes up to three attempts with full jitter.
//
// It retries what [Classify] calls retryable. A request that may have been sent
// is repeated only if its method is idempotent or it has an idempotency key, so a
// POST without a key is retried only when it never got a connection. Once a
// request with a key is in doubt, a 409 is taken to mean "in progress".
//
// Only a request that may be repeated is hedged. The first attempt to get a status
// below 400 wins; with BufferSuccess, the first to get its body too.
//
// Every attempt carries the same headers and bytes. A request whose body has no
// GetBody is sent once, unless its ContentLength is known and at most 1 MiB.
//
// If the last attempt got a response, RoundTrip returns it, whatever its status.
// Otherwise, or if the context has ended, the error is an [*Error]. The body of a
// response is streamed, under the policy's deadline.
//
// A call through an [http.Client]'s redirects is one call, with one deadline and
// one count of attempts. A write that was answered with 301, 302 or 303 may have
// had its effect, so whatever fails after that is in doubt.
type Transport struct {
	// Base sends one attempt; nil means a phase.Transport without limits. Only
	// a phase.Transport, which may lie beneath otelhttp, can prove an attempt
	// unsent and is certain not to resend it.
	Base http.RoundTripper
	// Policy governs each request. Here, 0 attempts means 3.
	Policy Policy
	// Key returns a request's idempotency key, or "" if it has none. nil means
	// the first of KeyHeaders that is set. It must not read req.Body; use GetBody.
	Key func(req *http.Request) string
	// ShouldRetry, if set, decides whether an attempt that got an error or a
	// status from 400 up may be repeated. byDefault is the Transport's own answer.
	// It must not read the body. Saying yes to a write without a key can repeat its effect.
	ShouldRetry func(req *http.Request, resp *http.Response, err error, byDefault bool) bool
	// BufferSuccess reads the body of a 2xx response within the attempt, so that
	// one which is cut short is retried. It applies if the request may be repeated
	// and the response declares a length of at most 1 MiB.
	BufferSuccess bool
	// Done, if set, is called before each RoundTrip returns. It tells a refusal
	// from one that followed a doubtful attempt, which the response cannot.
	Done func(*http.Request, Result)

	fallbackOnce sync.Once
	fallback     http.RoundTripper
}

// KeyHeaders lists the headers in which well-known APIs take an idempotency key.
func KeyHeaders() []string {
	return []string{"Idempotency-Key", "X-Idempotency-Key", "Cko-Idempotency-Key", "Paypal-Request-Id", "Repeatability-Request-Id"}
}

func (t *Transport) key(req *http.Request) string {
	if t.Key != nil {
		return t.Key(req)
	}
	for _, name := range KeyHeaders() {
		if key := req.Header.Get(name); key != "" {
			return key
		}
	}
	return ""
}

func (t *Transport) base() http.RoundTripper {
	if t.Base != nil {
		return t.Base
	}
	t.fallbackOnce.Do(func() { t.fallback = phase.NewTransport(phase.Config{}) })
	return t.fallback
}

// CloseIdleConnections closes those of Base, if it has that method. otelhttp's
// transport does not; the one in [NewClient] does.
func (t *Transport) CloseIdleConnections() {
	(&http.Client{Transport: t.base()}).CloseIdleConnections()
}

// RoundTrip sends req until it gets a final answer or the policy says to stop.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	p := t.resume(req)
	var ctx context.Context
	var cancel context.CancelFunc
	switch {
	case p.deadline.IsZero() && t.Policy.HedgeAfter <= 0:
		return t.exchange(req.Context(), req, p)
	case p.deadline.IsZero():
		ctx, cancel = context.WithCancel(req.Context())
	case req.Response != nil:
		ctx, cancel = phase.WithDeadline(req.Context(), max(time.Until(p.deadline), 0))
	default:
		ctx, cancel = phase.WithDeadline(req.Context(), t.Policy.Deadline)
	}
	resp, err := t.exchange(ctx, req, p)
	if err != nil || resp.Body == http.NoBody || resp.StatusCode == http.StatusSwitchingProtocols {
		cancel()
		return resp, err
	}
	resp.Body = &cancelOnClose{ReadCloser: resp.Body, cancel: cancel}
	return resp, nil
}

func (t *Transport) exchange(ctx context.Context, req *http.Request, p progress) (*http.Response, error) {
	policy, call := t.Policy, p.call
	policy.Attempts = cmp.Or(policy.Attempts, defaultAttempts)
	call.policy = &policy
	e := exchange{transport: t, request: req}
	e.doubt.Store(call.doubt)
	if policy.HedgeAfter > 0 && !e.repeatable() {
		policy.HedgeAfter = 0
	}
	result, last := call.do(ctx, e.send)
	if e.sends == 0 && req.Body != nil {
		_ = req.Body.Close()
	}
	if t.Done != nil {
		t.Done(req, result)
	}
	if result.Err != nil && (last.response == nil || ctx.Err() != nil) {
		last.discard()
		return nil, result.Err
	}
	if last.response.StatusCode/100 == 3 {
		t.suspend(req, last.response, &call, p.deadline)
	}
	return last.response, nil
}
