package model

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// answer is how an attempt ends, as the lane's real client classifies it.
type answer = *retry.Outcome

// answers has each way in which an attempt can end.
type answers struct {
	placed, overloaded, inProgress, unavailable, badUpstream, timeout answer
	// These are no whole answer.
	broken, timedOut, timedOutUnsent answer
	// ofFault has that of each status fault, by its index.
	ofFault []answer
}

func newAnswers(policy lane.Policy, faults []lane.Fault) answers {
	failure := func(err *phase.Error) answer { return new(client.Outcome(policy, nil, nil, err)) }
	refusal := func(problem *shop.Problem, retryAfter time.Duration) answer {
		response := &http.Response{StatusCode: problem.Status, Header: http.Header{}}
		if retryAfter > 0 {
			response.Header.Set("Retry-After", strconv.Itoa(int(retryAfter.Seconds())))
		}
		return new(client.Outcome(policy, response, problem.Answer().Body, nil))
	}
	all := answers{
		placed:         &retry.Outcome{},
		overloaded:     refusal(shop.Overloaded.Problem(""), 0),
		inProgress:     refusal(shop.InProgress.Problem(""), time.Second),
		unavailable:    refusal(shop.Unavailable.Problem(""), 0),
		badUpstream:    refusal(shop.BadUpstream.Problem(""), 0),
		timeout:        refusal(shop.Timeout.Problem(""), 0),
		broken:         failure(&phase.Error{Phase: phase.Server, Sent: true, Err: io.ErrUnexpectedEOF}),
		timedOut:       failure(&phase.Error{Phase: phase.Server, Sent: true, Clock: phase.ClockAttempt, Err: context.DeadlineExceeded}),
		timedOutUnsent: failure(&phase.Error{Phase: phase.PoolWait, Clock: phase.ClockAttempt, Err: context.DeadlineExceeded}),
		ofFault:        make([]answer, len(faults)),
	}
	for index, f := range faults {
		if status, ok := f.Action.(fault.StatusAction); ok {
			all.ofFault[index] = refusal(shop.StatusProblem(status.Status, ""), time.Duration(status.RetryAfter))
		}
	}
	return all
}
