package server

import (
	"fmt"
	"net/http"
	"sync"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// guestQuota holds a guest of a room to its allowance. What it turns away is not traced.
func guestQuota(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if req := requestOf(r); req.guest != nil && req.round.quota != nil {
			if refusal, entered := req.round.quota.enter(); !entered {
				req.Tally.TurnedAway()
				refusal.Write(w)
				return
			}
			defer req.round.quota.leave()
			r = inNewTrace(r)
		}
		next.ServeHTTP(w, r)
	})
}

// quota counts what a guest has used of its allowance.
type quota struct {
	lane.Allowance
	rate *rate.Limiter

	mu             sync.Mutex
	used, inFlight int
}

// newQuota returns nil for a token that has no allowance.
func newQuota(claims *lane.Claims) *quota {
	if claims.Guest == nil || claims.Guest.Room == nil {
		return nil
	}
	allowance := *claims.Guest.Room
	return &quota{Allowance: allowance, rate: rate.NewLimiter(rate.Limit(allowance.Rate), allowance.Burst)}
}

// enter counts a request in, or says why not. One that is let in must leave.
func (q *quota) enter() (refusal shop.Answer, entered bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.used >= q.Requests:
		return shop.Forbidden.Problem(fmt.Sprintf("you have used all %d requests; choose Start again on your page", q.Requests)).Answer(), false
	case q.inFlight >= q.InFlight:
		refusal = shop.Overloaded.Problem(fmt.Sprintf("a guest may have %d requests open at once", q.InFlight)).Answer()
	case !q.rate.Allow():
		refusal = shop.Overloaded.Problem(fmt.Sprintf("a guest may send %d requests a second", q.Rate)).Answer()
	default:
		q.used++
		q.inFlight++
		return shop.Answer{}, true
	}
	refusal.RetryAfter = "1"
	return refusal, false
}

func (q *quota) leave() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.inFlight--
}

// inNewTrace ignores the trace that a guest of a room names. Otherwise the guest could write into
// the presenter's traces, or push them out of the store.
func inNewTrace(r *http.Request) *http.Request {
	r = r.Clone(trace.ContextWithSpanContext(r.Context(), tracing.RoomTrace()))
	r.Header.Del("Traceparent")
	return r
}
