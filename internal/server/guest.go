package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/spans"
)

// guestAt returns the guest who calls a service with this pass. Behind the gateway there is none:
// the caller there is the gateway, which names its attempts.
func guestAt(service shop.Service, claims *lane.Claims) *lane.Guest {
	if service != shop.Gateway || claims == nil || claims.Auditor {
		return nil
	}
	return claims.Guest
}

// numberAttempt gives a guest's POST the path that the load generator would have named, so that
// it meets the same seeded faults. The function that it returns records the answer.
func (v *visit) numberAttempt() (answered func()) {
	var attempt report.GuestAttempt
	if key, problem := shop.ParseKey(v.HTTP.Header); problem == nil {
		attempt.Key = key
	}
	if span := v.span.SpanContext(); v.span.IsRecording() {
		attempt.TraceID, attempt.SpanID = span.TraceID().String(), span.SpanID().String()
	}
	reference := referenceOf(v.Body, v.guest.Count)
	number := v.Tally.GuestAttempt(reference, attempt)
	v.Path = shop.Path{Intent: reference}.Attempt(number)
	return func() {
		if attempt.Status = v.sent.Status; len(v.sent.Body) > 0 && !v.sent.OK() {
			problem := v.sent.Problem()
			attempt.Code, attempt.Detail = problem.Code, problem.Detail
		}
		v.Tally.GuestAnswered(reference, number, attempt)
	}
}

// referenceOf is 0 unless the body names a reference from 1 to count. It is more lenient than the
// order service, so that a refused attempt is shown under the reference that it was meant for.
func referenceOf(body []byte, count int) int {
	var order struct{ Reference json.Number }
	_ = json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &order) // what is wrong, orders will say
	n, err := strconv.Atoi(order.Reference.String())
	if err != nil || n < 1 || n > count {
		return 0
	}
	return n
}

// meter holds a guest of a room to its allowance.
type meter struct {
	lane.Allowance
	rate *rate.Limiter

	mu             sync.Mutex
	used, inFlight int
}

// newMeter returns nil for a pass that has no allowance.
func newMeter(claims *lane.Claims) *meter {
	if claims.Guest == nil || claims.Guest.Room == nil {
		return nil
	}
	allowance := *claims.Guest.Room
	return &meter{Allowance: allowance, rate: rate.NewLimiter(rate.Limit(allowance.Rate), allowance.Burst)}
}

// enter counts a request in, or says why not. One that is let in must leave.
func (m *meter) enter() (refusal shop.Answer, entered bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.used >= m.Requests:
		return shop.Forbidden.Problem(fmt.Sprintf("you have used all %d requests; choose Start again on your page", m.Requests)).Answer(), false
	case m.inFlight >= m.InFlight:
		refusal = shop.Overloaded.Problem(fmt.Sprintf("a guest may have %d requests open at once", m.InFlight)).Answer()
	case !m.rate.Allow():
		refusal = shop.Overloaded.Problem(fmt.Sprintf("a guest may send %d requests a second", m.Rate)).Answer()
	default:
		m.used++
		m.inFlight++
		return shop.Answer{}, true
	}
	refusal.RetryAfter = "1"
	return refusal, false
}

func (m *meter) leave() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inFlight--
}

// apart begins a trace of the room's for a request. Joining the guest's own would let it write
// into the presenter's traces, or crowd them out.
func apart(r *http.Request) *http.Request {
	r = r.Clone(trace.ContextWithSpanContext(r.Context(), spans.RoomTrace()))
	r.Header.Del("Traceparent")
	return r
}
