package client

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// Post is a request to be sent under the client's policy. Its functions are called one at a time,
// even when attempts overlap.
type Post struct {
	Route         string // such as "POST /orders"
	Authorization string
	Claims        *lane.Claims
	// Path is extended by each attempt's number.
	Path shop.Path
	// Build gives the Idempotency-Key header, if any, and the body of the nth attempt.
	Build func(n int) (key []string, body []byte)
	// KeylessOnce forbids a repeat of a request without a key that may have had an effect, as
	// RFC 9110 asks of an intermediary. No request without a key is hedged, whatever this says.
	KeylessOnce bool
	// Accept, if set, may refuse a 2xx answer, which makes the attempt a doubtful one.
	Accept func(shop.Answer) error
	// Reconcile, if set, is asked after each failed attempt of a call that is in doubt. If it
	// finds the effect, the call is confirmed. A Get under its context is part of the lane.
	Reconcile func(context.Context) bool
	// Observe, if set, is told of each attempt once it has ended.
	Observe func(Attempt)
}

// Result is what came of a call.
type Result struct {
	retry.Result
	// Last is the attempt that confirmed or else the last to end, and LastDoubtful the last one that was doubtful.
	Last, LastDoubtful Attempt
}

// Confirmed reports whether the call is known to have had its effect.
func (r Result) Confirmed() bool { return r.Stop == retry.StopConfirmed }

// OutOfTime reports whether the doubt comes from a limit that fired, here or further on.
func (r Result) OutOfTime() bool {
	failure, _ := errors.AsType[*phase.Error](r.LastDoubtful.Err)
	return r.LastDoubtful.Answer.Status == http.StatusGatewayTimeout || (failure != nil && (failure.Timeout() || failure.Canceled))
}

// Post sends attempts until one is confirmed or the policy says to stop.
func (c *Client) Post(ctx context.Context, post Post) Result {
	call := &call{Post: post, client: c}
	policy := c.retries
	policy.Rand = func(n int) float64 { return post.Claims.Seed.Draw(post.Path.Attempt(n), lane.ForJitter) }
	if policy.HedgeAfter > 0 {
		if key, _ := post.Build(1); len(key) == 0 {
			policy.HedgeAfter = 0
		}
	}
	call.result.Result = retry.Do(ctx, policy, call.send)
	return call.result
}

// call is one Post in progress.
type call struct {
	Post
	client *Client

	mu     sync.Mutex
	result Result
}

func (c *call) send(ctx context.Context, n int) retry.Outcome {
	if retry.IsHedge(ctx) {
		c.client.recorder.Count("hedges")
	}
	c.mu.Lock()
	key, body := c.Build(n)
	c.mu.Unlock()
	from := origin{claims: c.Claims, path: c.Path.Attempt(n)}
	attempt := c.record(c.client.send(ctx, &request{
		route: c.Route, authorization: c.Authorization, origin: from,
		post: &c.Post, key: key, body: body, number: n,
	}))
	outcome := applyRetryOn(c.client.policy.RetryOn, attempt)
	if c.KeylessOnce && len(key) == 0 && attempt.Doubtful {
		outcome.Retryable = false
	}
	if c.Reconcile != nil {
		// It is asked only when no attempt is running.
		outcome.Reconcile = func(ctx context.Context) bool {
			return c.result.LastDoubtful.Doubtful && c.Reconcile(InLane(ctx, from.claims, from.path))
		}
	}
	return outcome
}

// record takes in an attempt that has ended, and returns it as it counts.
func (c *call) record(attempt Attempt) Attempt {
	c.mu.Lock()
	defer c.mu.Unlock()
	attempt.Overtaken = c.result.Last.Answer.OK()
	if attempt.Answer.OK() && !attempt.Overtaken && c.Accept != nil {
		if err := c.Accept(attempt.Answer); err != nil {
			refused := classify(attempt.Began, nil, nil, err)
			refused.Phases = attempt.Phases
			attempt = refused
		}
	}
	if !attempt.Overtaken {
		c.result.Last = attempt
	}
	if attempt.Doubtful {
		c.result.LastDoubtful = attempt
	}
	if c.Observe != nil {
		c.Observe(attempt)
	}
	return attempt
}

// origin is the lane and the attempt on whose behalf a request is sent. It is zero for a read that
// is no part of a lane, such as the audit's.
type origin struct {
	claims *lane.Claims
	path   shop.Path
}

type originKey struct{}

// InLane returns a context under which a Get is part of a lane, on behalf of the attempt at path:
// it meets the lane's connection faults, and its timeout and its new connection are counted.
func InLane(ctx context.Context, claims *lane.Claims, path shop.Path) context.Context {
	return context.WithValue(ctx, originKey{}, origin{claims, path})
}

// Get sends one request under the policy's limits. target is a path with its query.
func (c *Client) Get(ctx context.Context, route, target, authorization string) Attempt {
	if c.retries.Deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = phase.WithDeadline(ctx, c.retries.Deadline)
		defer cancel()
	}
	from, _ := ctx.Value(originKey{}).(origin)
	return c.send(ctx, &request{route: route, target: target, authorization: authorization, origin: from})
}
