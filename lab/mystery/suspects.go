package mystery

import (
	"net/http"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/phase"
)

// Suspect is a fault that a mystery may hide.
type Suspect struct {
	// Name is the answer that a learner picks.
	Name string
	// Clue says what a trace shows if this is the fault, and Moral what follows for a client.
	Clue, Moral string
	// Lesson is the one that teaches it.
	Lesson string

	// keys are the fault's, as in a scenario.
	keys string
	// shownBy is Clue as a test of a purchase's first attempt.
	shownBy func(attempt) bool
}

// Suspects lists them all, in the order in which a request would meet them.
func Suspects() []Suspect {
	return []Suspect{{
		Name:   "The connection never opens",
		Clue:   "Attempt 1 times out in its connect phase, and there is no span of the gateway under it.",
		Moral:  "Nothing was sent, so nothing was ordered. This is the only one of the six in which the client can be sure of that.",
		Lesson: "four-phases", keys: "at: gateway, kind: stall-connect",
		shownBy: func(a attempt) bool { return a.timedOutIn(phase.Connect) && a.arrivalAt(shop.Gateway) < 0 },
	}, {
		Name:   "The request is lost before the order is made",
		Clue:   "Attempt 1 times out in its server phase, and there is no “create order” span under it. Attempt 2 creates the order.",
		Moral:  "The client sees the same timeout when a reply is lost. Only the spans of the services tell the two apart, so the client must retry under the same key.",
		Lesson: "cancel-is-not-rollback", keys: "at: orders, kind: drop-request",
		shownBy: func(a attempt) bool {
			return a.timedOutIn(phase.Server) && a.arrivalAt(shop.Orders) >= 0 && len(a[0].Orders) == 0
		},
	}, {
		Name:   "The payment service is slow",
		Clue:   "Attempt 1 succeeds, but late. Nearly all its time is inside the span of payments, before “create charge” begins.",
		Moral:  "Every span above a slow one is slow too. Go down to the deepest span whose children do not explain its time.",
		Lesson: "nested-deadlines", keys: "at: payments, kind: delay, for: 500ms",
		shownBy: func(a attempt) bool {
			at := a.arrivalAt(shop.Payments)
			return a[0].Timeout == nil && at >= 0 && at+1 < len(a) && a[at+1].Offset-a[at].Offset > 400*time.Millisecond
		},
	}, {
		Name:   "The reply is lost after the order is made",
		Clue:   "Attempt 1 times out in its server phase, though “create order” and “create charge” ended under it. Attempt 2 replays the order.",
		Moral:  "A timeout is not a failure. Under a new key, attempt 2 would have sold the book again.",
		Lesson: "lost-response", keys: "at: orders, kind: drop-response",
		shownBy: func(a attempt) bool {
			return a.timedOutIn(phase.Server) && len(a[0].Orders) > 0 && len(a[0].Charges) > 0
		},
	}, {
		Name:   "An error comes back after the order is made",
		Clue:   "Attempt 1 gets 503, though there is a “create order” span under it. Attempt 2 replays the order.",
		Moral:  "An error does not prove that nothing happened. Keep the key after a 503 too.",
		Lesson: "misleading-503", keys: "at: orders, kind: status, status: 503, handled: true",
		shownBy: func(a attempt) bool { return a[0].Status == http.StatusServiceUnavailable && len(a[0].Orders) > 0 },
	}, {
		Name:   "The reply's body comes too slowly",
		Clue:   "Attempt 1 gets its status, 201, and then times out in its body-read phase.",
		Moral:  "A status is not yet a whole answer. A timeout that ends with the headers would never have fired.",
		Lesson: "slow-drip", keys: "at: gateway, kind: drip, every: 100ms",
		shownBy: func(a attempt) bool { return a.timedOutIn(phase.BodyRead) && a[0].Status == http.StatusCreated },
	}}
}

// ShownBy reports whether a trace has the suspect's clue.
func (s Suspect) ShownBy(w traces.Waterfall) bool {
	first := firstAttempt(w)
	return len(first) > 0 && s.shownBy(first)
}

// attempt is the span of one of the client's attempts, and then all beneath it.
type attempt []traces.Row

func firstAttempt(w traces.Waterfall) attempt {
	at := slices.IndexFunc(w.Rows, func(r traces.Row) bool { return r.Kind == trace.SpanKindClient })
	if at < 0 {
		return nil
	}
	return traces.Subtree(w.Rows, at)
}

func (a attempt) timedOutIn(p phase.Phase) bool {
	return a[0].Timeout != nil && a[0].Timeout.Phase == p
}

// arrivalAt is the index of a service's SERVER span, or -1.
func (a attempt) arrivalAt(service shop.Service) int {
	return slices.IndexFunc(a, func(r traces.Row) bool { return r.Service == service && r.Kind == trace.SpanKindServer })
}
