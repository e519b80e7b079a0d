package fault

import (
	"context"
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
)

// StatusDetail tells the answer of a status fault from a real refusal.
const StatusDetail = "a status fault gave this answer"

func status(_ context.Context, x Exchange) Ending {
	if x.Handled {
		x.Handle()
	}
	if !x.Awaited() {
		return Ending{}
	}
	answer := shop.StatusProblem(x.Status, StatusDetail).Answer()
	if x.RetryAfter > 0 {
		answer.RetryAfter = strconv.FormatInt(int64(x.RetryAfter/time.Second), 10)
	}
	answer.Write(x.Writer)
	return Ending{Status: answer.Status, Whole: true}
}
