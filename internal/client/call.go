package client

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// Post is a request to be sent under the client's policy.
type Post struct {
	Route         string // such as "POST /orders"
	Authorization string
	Claims        *lane.Claims
	// Path is extended by each attempt's number.
	Path shop.Path
	// Build gives the Idempotency-Key header, if any, and the body of the nth attempt.
	Build func(n int) (key []string, body []byte)
	// KeylessOnce forbids a repeat of a request without a key that may have had an effect, as
	// RFC 9110 asks of an intermediary.
	KeylessOnce bool
	// Accept, if set, may refuse a 2xx answer, which makes the attempt a doubtful one.
	Accept func(shop.Answer) error
	// Reconcile, if set, is asked after each failed attempt of a call that is in doubt. If it
	// finds the effect, the call is confirmed. A Get under its context is part of the lane.
	Reconcile func(context.Context) bool
	// Observe, if set, is told of each attempt once it has ended.
	Observe func(Attempt)
}

// Attempt is what came of one request.
type Attempt struct {
	Began time.Time
	// Answer is zero unless a whole one came.
	Answer shop.Answer
	// Err is why none did.
	Err error
	// Doubtful means that it was not confirmed, yet may have had an effect.
	Doubtful bool

	outcome retry.Outcome // before the lane's `retry-on` is applied
}

// classify describes an attempt that ended with a whole answer, or else with err.
func classify(began time.Time, response *http.Response, body []byte, err error) Attempt {
	attempt := Attempt{Began: began, Err: err, outcome: retry.Classify(response, err)}
	if err == nil {
		attempt.Answer = shop.AnswerOf(response, body)
	}
	if err == nil && !attempt.Answer.OK() {
		// The order API promises more than HTTP does: its 503, for one, means "no effect".
		meaning := attempt.Answer.Meaning()
		attempt.outcome.Err = attempt.Answer.Problem()
		attempt.outcome.Doubtful, attempt.outcome.Retryable = meaning.Doubtful, meaning.Transient
	}
	attempt.Doubtful = attempt.outcome.Doubtful
	return attempt
}

// Timeout returns the error of an attempt that a limit of the caller's own ended, or nil.
func (a Attempt) Timeout() *phase.Error {
	if failure, ok := errors.AsType[*phase.Error](a.Err); ok && failure.Clock != "" {
		return failure
	}
	return nil
}

// Result is what came of a call.
type Result struct {
	retry.Result
	// Last is the last attempt, and LastDoubtful the last one that was doubtful.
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
	var result Result
	policy := c.retries
	policy.Rand = func(n int) float64 { return post.Claims.Seed.Draw(post.Path.Attempt(n), lane.ForJitter) }
	result.Result = retry.Do(ctx, policy, func(ctx context.Context, n int) retry.Outcome {
		key, body := post.Build(n)
		from := origin{claims: post.Claims, path: post.Path.Attempt(n)}
		attempt := c.send(ctx, &request{
			route: post.Route, authorization: post.Authorization, origin: from,
			post: &post, key: key, body: body, number: n,
		})
		result.Last = attempt
		if attempt.Doubtful {
			result.LastDoubtful = attempt
		}
		if post.Observe != nil {
			post.Observe(attempt)
		}
		outcome := c.applyRetryOn(attempt)
		if post.KeylessOnce && len(key) == 0 && attempt.Doubtful {
			outcome.Retryable = false
		}
		if result.LastDoubtful.Doubtful && post.Reconcile != nil {
			outcome.Reconcile = func(ctx context.Context) bool { return post.Reconcile(InLane(ctx, from.claims, from.path)) }
		}
		return outcome
	})
	return result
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

// applyRetryOn lets the lane say which failures are repeated. The breaker still counts only the
// transient ones.
func (c *Client) applyRetryOn(attempt Attempt) retry.Outcome {
	outcome := attempt.outcome
	outcome.Doubtful, outcome.Health = attempt.Doubtful, retry.Healthy
	if outcome.Retryable {
		outcome.Health = retry.Unhealthy
	}
	// A canceled attempt stays retryable, so that the call stops for the true reason.
	outcome.Retryable = slices.ContainsFunc(c.policy.RetryOn, attempt.is) || errors.Is(attempt.Err, context.Canceled)
	return outcome
}

// is reports whether a failed attempt is of the kind that an entry of `retry-on` names.
func (a Attempt) is(failure lane.Failure) bool {
	switch failure {
	case lane.Everything:
		return true
	case lane.Transient:
		return a.outcome.Retryable
	case lane.Unsent:
		return a.Err != nil && !a.Doubtful
	case lane.TimedOut:
		return a.Timeout() != nil
	case lane.WasReset:
		return a.Err != nil && a.Doubtful && a.Timeout() == nil
	default:
		return string(failure) == strconv.Itoa(a.Answer.Status)
	}
}
