package report

import (
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/phase"
)

// TimedIntents is how many of a lane's intents, from the first, keep the times of their attempts.
const TimedIntents = 10_000

// Record is what the pictures need of a lane, beside its figures. Its times count from the lane's start.
type Record struct {
	// Customers has every intent, traced or not, in order.
	Customers []Customer
	Workload  Workload
}

// Customer is what became of one intent.
type Customer struct {
	Number     int
	Trace      trace.TraceID // zero if it was not traced
	Due, Ended time.Duration
	Attempts   []TimedAttempt // none beyond TimedIntents

	Belief                  Belief
	Orders, Charges, Unpaid int
	// Lost means that the order which the client was told of is not the one that it asked for.
	Lost bool
	// WrongOrder means that it is another customer's.
	WrongOrder bool
	Undecided  bool
}

// TimedAttempt is one of the client's attempts.
type TimedAttempt struct {
	Began time.Duration
	// Phases are in the order of phase.Phases. One that was not reached is zero.
	Phases [4]time.Duration
	// TimedOut is the phase in which a limit of the client's ended it, if one did.
	TimedOut phase.Phase
}

// Ended is when the attempt's last phase ended.
func (a TimedAttempt) Ended() time.Duration {
	return a.Began + a.Phases[0] + a.Phases[1] + a.Phases[2] + a.Phases[3]
}
