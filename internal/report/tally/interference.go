package tally

import "time"

// Interference is what befell a whole process, whichever lane it was serving.
type Interference struct {
	// SpansDropped did not reach some destination. Of those, SpansMissing did not reach the lab.
	SpansDropped int `json:"spans_dropped"`
	SpansMissing int `json:"spans_missing"`
	// Paused is the time for which the process stood still.
	Paused time.Duration `json:"paused_ns"`
	// Crowded counts the times that its server had no room for another connection.
	Crowded int `json:"crowded"`
}

// Plus adds what has happened between two readings of a process's totals.
func (t Interference) Plus(before, now Interference) Interference {
	return Interference{
		SpansDropped: t.SpansDropped + now.SpansDropped - before.SpansDropped,
		SpansMissing: t.SpansMissing + now.SpansMissing - before.SpansMissing,
		Paused:       t.Paused + now.Paused - before.Paused,
		Crowded:      t.Crowded + now.Crowded - before.Crowded,
	}
}

// Max joins two accounts of one process that begin at the same time.
func (t Interference) Max(other Interference) Interference {
	return Interference{
		SpansDropped: max(t.SpansDropped, other.SpansDropped),
		SpansMissing: max(t.SpansMissing, other.SpansMissing),
		Paused:       max(t.Paused, other.Paused),
		Crowded:      max(t.Crowded, other.Crowded),
	}
}
