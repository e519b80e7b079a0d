package loadgen

import (
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// Intent is what is known of one intent: the client's side once it has ended, and the ledger's
// once it has been audited. It is kept small, since a round may have two million.
type Intent struct {
	// Latency runs from the scheduled arrival to the end.
	Latency time.Duration
	// ConfirmedID is the order that the client was told of, or 0.
	ConfirmedID shop.OrderID

	lag, lastAttempt time.Duration
	span             *trace.SpanContext // nil if it was not traced
	told             uint32             // a hash of the order that the client was told of, or 0
	purchase         int32

	Number int32
	// Orders and Charges are what the audit found for it.
	Orders, Charges int32

	Attempts uint8
	// Timeouts counts the client's, in the order of phase.Phases.
	Timeouts [4]uint8
	// Replayed means that the client was answered with a replay.
	Replayed bool
	// Pending means that one of its orders is not known to be paid.
	Pending bool
	// Unfinished means that the end of the round cut off one of its requests.
	Unfinished bool

	belief, stop uint8 // places in report.AllBeliefs and retry.Stops
	kept         bool  // the ledger has the order that the client was told of
}

// Belief is what the client can know.
func (i *Intent) Belief() report.Belief { return report.AllBeliefs()[i.belief] }

// Stop is why the client stopped trying.
func (i *Intent) Stop() retry.Stop { return retry.Stops()[i.stop] }

// TraceID is zero if the intent was not traced.
func (i *Intent) TraceID() trace.TraceID {
	if i.span == nil {
		return trace.TraceID{}
	}
	return i.span.TraceID()
}

// Undecided reports an intent that has no order, but might have got one had the round gone on.
func (i *Intent) Undecided() bool { return i.Orders == 0 && i.Unfinished }

// Findings lists the ways in which belief and ledger disagree.
func (i *Intent) Findings() (findings []report.Finding) {
	confirmed := i.Belief() == report.Confirmed
	if i.Orders > 1 {
		findings = append(findings, report.Duplicate)
	}
	if i.Orders > 0 && !confirmed {
		findings = append(findings, report.Orphan)
	}
	if confirmed && !i.kept {
		findings = append(findings, report.Lost)
	}
	if i.Charges > 1 {
		findings = append(findings, report.DoubleCharge)
	}
	return findings
}

func (i *Intent) setEnd(belief report.Belief, stop retry.Stop) {
	i.belief, i.stop = uint8(slices.Index(report.AllBeliefs(), belief)), uint8(slices.Index(retry.Stops(), stop))
}

func (i *Intent) observe(attempt client.Attempt) {
	i.Attempts++
	i.lastAttempt = time.Since(attempt.Began)
	i.Replayed = attempt.Answer.Replayed
	if timeout := attempt.Timeout(); timeout != nil {
		phases := phase.Phases()
		i.Timeouts[slices.Index(phases[:], timeout.Phase)]++
	}
}

func (i *Intent) confirm(id shop.OrderID, d shop.Draft) { i.ConfirmedID, i.told = id, contentHash(d) }

// wasToldOf reports whether a row of the ledger is the order that the client saw confirmed.
func (i *Intent) wasToldOf(order shop.Order) bool {
	return order.ID == i.ConfirmedID && (i.told == 0 || i.told == contentHash(order.Draft))
}

func contentHash(d shop.Draft) uint32 {
	text := strconv.AppendInt(make([]byte, 0, 128), d.AmountCents, 10)
	text = strconv.AppendInt(strconv.AppendBool(text, d.Synthetic), d.Quantity, 10)
	for _, field := range [...]string{d.Tenant, d.Book, d.Reference} {
		text = append(append(text, 0), field...)
	}
	hash := fnv.New32a()
	_, _ = hash.Write(text) // never fails
	return hash.Sum32() | 1
}
