package report

import "github.com/retrylab/retrylab/internal/shop"

// Reference is one of those that a guest is to place: what the gateway saw, and what the ledger holds.
type Reference struct {
	Reference int      `json:"reference"`
	Orders    []string `json:"orders"`
	Attempts  int      `json:"attempts"`
	// FirstAttempts describes at most KeptAttempts of them.
	FirstAttempts []GuestAttempt `json:"first_attempts"`
}

// KeptAttempts is how many attempts of one reference are described.
const KeptAttempts = 10

// Right reports whether the reference was placed exactly once.
func (r Reference) Right() bool { return len(r.Orders) == 1 }

// GuestAttempt is one of a guest's attempts, as the gateway saw it. Whether the guest read the
// answer, the gateway cannot know.
type GuestAttempt struct {
	// Key is empty if the attempt had no valid one.
	Key string `json:"key"`
	// Status is 0 if the gateway has sent no whole answer.
	Status int       `json:"status"`
	Code   shop.Code `json:"code"`
	Detail string    `json:"detail"`
	// TraceID and SpanID are those of the gateway's span, and empty if it was not sampled.
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`
}
