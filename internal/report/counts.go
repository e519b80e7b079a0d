package report

import (
	"net/http"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// ByService has a figure for each service that is called.
type ByService struct {
	Gateway  int `json:"gateway"`
	Orders   int `json:"orders"`
	Payments int `json:"payments"`
}

// ByHop has a figure for each caller.
type ByHop[T int | ByPhase | ByClock] struct {
	Client  T `json:"client"`
	Gateway T `json:"gateway"`
	Orders  T `json:"orders"`
}

// ByPhase counts timeouts by the phase that was blamed.
type ByPhase struct {
	PoolWait int `json:"pool_wait"`
	Connect  int `json:"connect"`
	Server   int `json:"server"`
	BodyRead int `json:"body_read"`
}

// Of returns the count of one phase.
func (b *ByPhase) Of(p phase.Phase) *int {
	switch p {
	case phase.PoolWait:
		return &b.PoolWait
	case phase.Connect:
		return &b.Connect
	case phase.Server:
		return &b.Server
	default:
		return &b.BodyRead
	}
}

// Total counts the timeouts of all phases.
func (b ByPhase) Total() int { return b.PoolWait + b.Connect + b.Server + b.BodyRead }

// ByClock counts timeouts by the limit that fired.
type ByClock struct {
	Phase    int `json:"phase"`
	Idle     int `json:"idle"`
	Attempt  int `json:"attempt"`
	Deadline int `json:"deadline"`
}

// Clocks lists every clock.
func Clocks() []phase.Clock {
	return []phase.Clock{phase.ClockPhase, phase.ClockIdle, phase.ClockAttempt, phase.ClockDeadline}
}

// Of returns the count of one clock.
func (b *ByClock) Of(c phase.Clock) *int {
	switch c {
	case phase.ClockPhase:
		return &b.Phase
	case phase.ClockIdle:
		return &b.Idle
	case phase.ClockAttempt:
		return &b.Attempt
	default:
		return &b.Deadline
	}
}

// Stops counts intents by the reason for which the client stopped trying.
type Stops struct {
	Confirmed    int `json:"confirmed"`
	NotRetryable int `json:"not_retryable"`
	Attempts     int `json:"attempts"`
	RetryAfter   int `json:"retry_after"`
	Deadline     int `json:"deadline"`
	Budget       int `json:"budget"`
	Breaker      int `json:"breaker"`
	Canceled     int `json:"canceled"`
}

// Of returns the count of one reason.
func (s *Stops) Of(reason retry.Stop) *int {
	switch reason {
	case retry.StopConfirmed:
		return &s.Confirmed
	case retry.StopNotRetryable:
		return &s.NotRetryable
	case retry.StopAttempts:
		return &s.Attempts
	case retry.StopRetryAfter:
		return &s.RetryAfter
	case retry.StopDeadline:
		return &s.Deadline
	case retry.StopBudget:
		return &s.Budget
	case retry.StopBreaker:
		return &s.Breaker
	default:
		return &s.Canceled
	}
}

// Answers counts the client's attempts by what came back.
type Answers struct {
	Created    int `json:"created"`
	Replayed   int `json:"replayed"`
	KeyReused  int `json:"key_reused"`
	InProgress int `json:"in_progress"`
	Rejected   int `json:"rejected"` // another refusal that a repeat cannot cure
	Busy       int `json:"busy"`     // 429 or 503
	Doubtful   int `json:"doubtful"` // another answer of unknown effect
	None       int `json:"none"`     // no whole answer
}

// Of returns the count that an answer belongs to. The zero answer stands for none.
func (a *Answers) Of(answer shop.Answer) *int {
	switch {
	case answer.Status == 0:
		return &a.None
	case answer.OK() && answer.Replayed:
		return &a.Replayed
	case answer.OK():
		return &a.Created
	}
	meaning, conflict := answer.Meaning(), answer.Status == http.StatusConflict
	switch {
	case conflict && meaning.Transient:
		return &a.InProgress
	case meaning.Doubtful:
		return &a.Doubtful
	case conflict:
		return &a.KeyReused
	case meaning.Transient:
		return &a.Busy
	default:
		return &a.Rejected
	}
}
