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
	// Reconcile, if set, is asked before each attempt that follows a doubtful one. If it finds
	// the effect, the call is confirmed and nothing is sent.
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
}

// Timeout returns the error of an attempt that a limit of the caller's own ended, or nil.
func (a Attempt) Timeout() *phase.Error {
	if failure, ok := errors.AsType[*phase.Error](a.Err); ok && failure.Timeout() {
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
		attempt := c.send(ctx, &request{
			route: post.Route, authorization: post.Authorization, key: key, body: body,
			post: &post, number: n, path: post.Path.Attempt(n),
		})
		if attempt.Answer.OK() && post.Accept != nil {
			if err := post.Accept(attempt.Answer); err != nil {
				attempt.Answer, attempt.Err, attempt.Doubtful = shop.Answer{}, err, true
			}
		}
		result.Last = attempt
		if attempt.Doubtful {
			result.LastDoubtful = attempt
		}
		if post.Observe != nil {
			post.Observe(attempt)
		}
		outcome := c.judge(attempt)
		if post.KeylessOnce && len(key) == 0 && attempt.Doubtful {
			outcome.Retryable = false
		}
		if result.LastDoubtful.Doubtful {
			outcome.Reconcile = post.Reconcile
		}
		return outcome
	})
	return result
}

// Get sends one request under the policy's limits. It meets no fault and joins no tally.
// target is a path with its query.
func (c *Client) Get(ctx context.Context, route, target, authorization string) Attempt {
	if c.retries.Deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = phase.WithDeadline(ctx, c.retries.Deadline)
		defer cancel()
	}
	return c.send(ctx, &request{route: route, target: target, authorization: authorization})
}

func (c *Client) judge(attempt Attempt) retry.Outcome {
	if attempt.Answer.OK() {
		return retry.Outcome{}
	}
	outcome := retry.Outcome{Err: attempt.Err, Doubtful: attempt.Doubtful, Retryable: slices.ContainsFunc(c.policy.RetryOn, attempt.is)}
	outcome.Health = retry.Healthy
	if attempt.is(lane.Transient) {
		outcome.Health = retry.Unhealthy
	}
	if attempt.Err == nil {
		outcome.Err = attempt.Answer.Problem()
		outcome.RetryAfter = retry.ParseRetryAfter(attempt.Answer.RetryAfter, time.Now())
	} else if failure, ok := errors.AsType[*phase.Error](attempt.Err); ok && failure.Canceled {
		outcome.Retryable = true // nothing speaks against the request itself: the stop reason lies elsewhere
	}
	return outcome
}

// is reports whether a failed attempt is of the kind that an entry of `retry-on` names.
func (a Attempt) is(failure lane.Failure) bool {
	switch failure {
	case lane.Everything:
		return true
	case lane.Transient:
		return a.Err != nil || a.Answer.Meaning().Transient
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
