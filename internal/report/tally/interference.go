package tally

import (
	"cmp"
	"slices"

	"github.com/retrylab/retrylab/internal/report/stall"
)

// Interference is what the machine did to a whole process, whichever lane it was serving.
type Interference struct {
	// SpansDropped did not reach some destination. Of those, SpansMissing did not reach the lab.
	SpansDropped int `json:"spans_dropped"`
	SpansMissing int `json:"spans_missing"`
	// Refused counts the times that its server could not take a connection.
	Refused int `json:"refused"`
	// FailedWrites counts those to its database. WriteError is the error of the latest.
	FailedWrites int           `json:"failed_writes"`
	WriteError   string        `json:"write_error"`
	SlowWrites   []stall.Stall `json:"slow_writes"`
}

// Plus adds what has happened between two readings of a process's totals.
func (t Interference) Plus(before, now Interference) Interference {
	old := func(s stall.Stall) bool {
		return len(before.SlowWrites) > 0 && !s.End.After(before.SlowWrites[len(before.SlowWrites)-1].End)
	}
	return Interference{
		SpansDropped: t.SpansDropped + now.SpansDropped - before.SpansDropped,
		SpansMissing: t.SpansMissing + now.SpansMissing - before.SpansMissing,
		Refused:      t.Refused + now.Refused - before.Refused,
		FailedWrites: t.FailedWrites + now.FailedWrites - before.FailedWrites,
		WriteError:   cmp.Or(now.WriteError, t.WriteError),
		SlowWrites:   slices.Concat(t.SlowWrites, slices.DeleteFunc(slices.Clone(now.SlowWrites), old)),
	}
}

// Max joins two readings of one process that begin at the same time.
func (t Interference) Max(other Interference) Interference {
	return Interference{
		SpansDropped: max(t.SpansDropped, other.SpansDropped),
		SpansMissing: max(t.SpansMissing, other.SpansMissing),
		Refused:      max(t.Refused, other.Refused),
		FailedWrites: max(t.FailedWrites, other.FailedWrites),
		WriteError:   cmp.Or(other.WriteError, t.WriteError),
		SlowWrites:   slices.Concat(t.SlowWrites, other.SlowWrites),
	}
}
