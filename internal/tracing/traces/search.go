package traces

import (
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/phase"
)

// Outcome is something that came of an intent: a belief, a finding, Retried or Replayed.
type Outcome string

const (
	Retried  Outcome = "retried"
	Replayed Outcome = "replayed"
)

// Outcomes lists all that a search can ask for.
func Outcomes() []Outcome {
	return []Outcome{
		Outcome(report.Confirmed), Outcome(report.Failed), Outcome(report.Unknown), Retried, Replayed,
		Outcome(report.Duplicate), Outcome(report.Orphan), Outcome(report.Lost), Outcome(report.WrongOrder), Outcome(report.DoubleCharge),
	}
}

// Query asks for the traces that match each of its fields that is not empty.
type Query struct {
	Lane string
	// Phase is one in which a limit fired.
	Phase   phase.Phase
	Outcome Outcome
	// ID is a trace id in lower case, or the start of one.
	ID string
}

// Matches reports whether the query asks for the trace.
func (q Query) Matches(s Summary) bool {
	return (q.Lane == "" || q.Lane == s.Lane) &&
		(q.Phase == "" || slices.Contains(s.Timeouts, q.Phase)) &&
		(q.Outcome == "" || s.had(q.Outcome)) &&
		(q.ID == "" || strings.HasPrefix(s.TraceID.String(), q.ID))
}

func (s Summary) had(outcome Outcome) bool {
	switch outcome {
	case Retried:
		return s.Attempts > 1
	case Replayed:
		return s.Replayed
	default:
		return s.Belief == report.Belief(outcome) || slices.Contains(s.Findings, report.Finding(outcome))
	}
}
