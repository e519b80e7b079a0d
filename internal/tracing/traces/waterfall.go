package traces

import (
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// Waterfall is one trace, laid out for drawing. Its text is as it came over the wire: whoever
// draws it must escape it.
type Waterfall struct {
	TraceID trace.TraceID
	// Start and Duration are the time axis, which covers every row that is not Late.
	Start    time.Time
	Duration time.Duration
	// Rows are in tree order. A trace that began in someone else's client may have several roots.
	Rows []Row

	// Cut counts the spans that were left out because the trace was too large.
	Cut int
	// Incomplete means that a span's parent is missing, though it should be one of retrylab's:
	// it has not ended yet, or was dropped or evicted.
	Incomplete bool
}

// Whole reports that nothing is known to be missing.
func (w Waterfall) Whole() bool { return w.Cut == 0 && !w.Incomplete }

// Row is one span. A field that the span does not speak of is zero.
type Row struct {
	SpanID  trace.SpanID
	Depth   int
	Service shop.Service
	Name    string
	Kind    trace.SpanKind // client for an attempt, server for its arrival
	// Offset counts from the waterfall's Start.
	Offset, Duration time.Duration
	// Late marks the audit and the recovery, which come after the round's load and lie off the axis.
	Late bool
	// Phase is set if the span is a phase of its parent.
	Phase phase.Phase
	// Attempt is the path of an attempt or its arrival, such as 17/2.1.
	Attempt string

	Failed    bool // the span's status is ERROR
	ErrorType string
	// Timeout is set on an attempt that timed out, and on the phase that was running.
	Timeout *Timeout
	Cancel  string // why the span was stopped, if not by a limit of its own
	Status  int    // 0 if there was no answer
	Problem shop.Code
	Fault   fault.Kind
	// Remaining is what was left of the deadline when an attempt began.
	Remaining time.Duration
	// Wasted is how long a service worked on after its caller had left.
	Wasted time.Duration

	// Orders and Charges are what the span and all those beneath it did. So an attempt that timed
	// out shows the order that it created, though it never saw the answer.
	Orders, Charges []Effect
	// AllAcked means that the peer's kernel had acknowledged the whole request when the attempt was stopped.
	AllAcked      bool
	HiddenResends int
	PacketsLost   int
	// AnswerTo is the path of another attempt, whose answer this one read.
	AnswerTo string

	Belief   report.Belief
	Stop     retry.Stop
	Findings []report.Finding

	// Attributes are those that no field above holds.
	Attributes Attributes
	Events     []Event
}

// Blamed reports the phase that was running when a limit fired.
func (r Row) Blamed() bool { return r.Phase != "" && r.Timeout != nil }

// Timeout says which limit ended an attempt, and in which phase.
type Timeout struct {
	Phase phase.Phase
	Clock phase.Clock
	Limit time.Duration
}

// Effect is an order or a charge that was created or replayed.
type Effect struct {
	Outcome shop.Outcome
	ID      string
}

// String gives "created O204" or "replayed O204".
func (e Effect) String() string { return string(e.Outcome) + " " + e.ID }

// Event is something that happened at one moment of a span.
type Event struct {
	Name string
	// After counts from the span's start.
	After      time.Duration
	Attributes Attributes
}

// Attributes are those of a span or an event, as text.
type Attributes map[attribute.Key]string

// Shown is the intent whose trace stands for a lane.
type Shown struct {
	Lane      string
	Intent    int
	Waterfall Waterfall
}
