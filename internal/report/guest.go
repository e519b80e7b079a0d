package report

import (
	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/shop"
)

// Reference is one of those that a guest is to place: what the gateway saw, and what the ledger holds.
type Reference struct {
	Reference int      `json:"reference"`
	Orders    []string `json:"orders"`
	Attempts  int      `json:"attempts"`
	// FirstAttempts describes at most KeptAttempts of them.
	FirstAttempts []GuestAttempt `json:"first_attempts"`
	// Cause says why it does not have exactly one order. Excused means that the guest is not blamed.
	Cause   string `json:"cause"`
	Excused bool   `json:"excused"`
}

// KeptAttempts is how many attempts of one reference are described.
const KeptAttempts = 10

// Right reports whether the reference was placed exactly once.
func (r Reference) Right() bool { return len(r.Orders) == 1 }

// GuestAttempt is one of a guest's attempts, as the gateway saw it. Whether the guest read the
// answer, the gateway cannot know.
type GuestAttempt struct {
	// Number counts the attempts of its reference, from 1.
	Number int `json:"number"`
	// BeganMs and EndedMs count from the guest's first request.
	BeganMs float64 `json:"began_ms"`
	EndedMs float64 `json:"ended_ms"`
	// Key is empty if the attempt had no valid one.
	Key string `json:"key"`
	// Status is 0 if the gateway has sent no whole answer.
	Status       int       `json:"status"`
	Code         shop.Code `json:"code"`
	Detail       string    `json:"detail"`
	RetryAfterMs int64     `json:"retry_after_ms"`
	// TraceID and SpanID are those of the gateway's span, and empty if it was not sampled.
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`
}

// GuestFinding is one mistake of a guest's, with the references that show it.
type GuestFinding struct {
	Rule       judge.Rule    `json:"rule"`
	Verdict    judge.Verdict `json:"verdict"`
	Detail     string        `json:"detail"`
	Advice     string        `json:"advice"`
	Lesson     string        `json:"lesson"`
	References []int         `json:"references"`
	// Evidence has the attempts that show it for the first of the references.
	Evidence []GuestAttempt `json:"evidence"`
}

// Blamed counts the wrong references that are the guest's own doing.
func (l Lane) Blamed() (count int) {
	for _, reference := range l.WrongReferences {
		if !reference.Excused {
			count++
		}
	}
	return count
}

// Placed counts a guest's references that have an order.
func (l Lane) Placed() int { return l.Intents - l.Missing - l.Undecided }
