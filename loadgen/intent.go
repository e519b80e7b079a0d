package loadgen

import (
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/retry"
)

// Intent is what is known of one intent: the client's side once it has ended, and the ledger's
// once it has been audited.
type Intent struct {
	Number int
	Belief report.Belief // what the client can know of its outcome
	Stop   retry.Stop    // why the client stopped trying
	// Latency runs from the scheduled arrival to the end.
	Latency  time.Duration
	Attempts int
	Timeouts [4]int // the client's, in the order of phase.Phases
	// ConfirmedID is the order that the client was told of, or 0.
	ConfirmedID shop.OrderID
	// OrderOf is the intent that the ledger has for that order, if it is another and bought something else.
	OrderOf int
	// Orders and Charges are what the audit found for it. Unpaid are those orders that have no charge.
	Orders, Charges, Unpaid int

	// Replayed means that the client was answered with a replay.
	Replayed bool
	// Pending means that one of its orders is not known to be paid.
	Pending bool
	// Unfinished means that the end of the round cut off one of its requests.
	Unfinished bool

	accepted         bool          // the client was answered with 202, which names no order
	wrongContents    bool          // the order that the client was told of is not what it asked for
	inLedger         bool          // the ledger has the order that the client was told of
	purchase         int           // the number of the first intent that bought the same thing
	due              time.Duration // from the lane's start
	lag, lastAttempt time.Duration
	timed            []report.TimedAttempt
	span             *trace.SpanContext // nil if it was not traced
}

// TraceID is zero if the intent was not traced.
func (i *Intent) TraceID() trace.TraceID {
	if i.span == nil {
		return trace.TraceID{}
	}
	return i.span.TraceID()
}

// Undecided reports an intent that has no order, but might have got one had the round gone on.
func (i *Intent) Undecided() bool { return i.Orders == 0 && i.Unfinished }

// lost is for a confirmed intent. One that was never told of an order of its own is served by any.
func (i *Intent) lost() bool {
	if i.accepted || i.OrderOf != 0 {
		return i.Orders == 0 && !i.Unfinished
	}
	return !i.inLedger
}

// Findings lists the ways in which belief and ledger disagree.
func (i *Intent) Findings() (findings []report.Finding) {
	confirmed := i.Belief == report.Confirmed
	if i.Orders > 1 {
		findings = append(findings, report.Duplicate)
	}
	if i.Orders > 0 && !confirmed {
		findings = append(findings, report.Orphan)
	}
	if confirmed && i.lost() {
		findings = append(findings, report.Lost)
	}
	if i.OrderOf != 0 {
		findings = append(findings, report.WrongOrder)
	}
	if i.Charges > 1 {
		findings = append(findings, report.DoubleCharge)
	}
	return findings
}
