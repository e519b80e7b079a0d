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

// Attempt is what came of one request.
type Attempt struct {
	Began time.Time
	// Phases are how long each took, in the order of phase.Phases.
	Phases [4]time.Duration
	// Answer is zero unless a whole one came.
	Answer shop.Answer
	// Err is why none did.
	Err error
	// Doubtful means that it was not confirmed, yet may have had an effect.
	Doubtful bool
	// Overtaken means that it ended after another attempt had confirmed the call.
	Overtaken bool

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

// Outcome is what a client with this policy makes of a whole answer, or else of err.
func Outcome(policy lane.Policy, response *http.Response, body []byte, err error) retry.Outcome {
	return applyRetryOn(policy.RetryOn, classify(time.Time{}, response, body, err))
}

// applyRetryOn lets the lane say which failures are repeated. The breaker still counts only the
// transient ones.
func applyRetryOn(retryOn lane.RetryOn, attempt Attempt) retry.Outcome {
	outcome := attempt.outcome
	outcome.Doubtful, outcome.Health = attempt.Doubtful, retry.Healthy
	if outcome.Retryable {
		outcome.Health = retry.Unhealthy
	}
	// A canceled attempt stays retryable, so that the call stops for the true reason.
	outcome.Retryable = slices.ContainsFunc(retryOn, attempt.is) || errors.Is(attempt.Err, context.Canceled)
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
