package tally

import "time"

// Trouble is what befell a whole process, whichever lane it was serving.
type Trouble struct {
	// SpansDropped did not reach some destination. Of those, SpansMissing did not reach the lab.
	SpansDropped int `json:"spans_dropped"`
	SpansMissing int `json:"spans_missing"`
	// Paused is the time for which the process stood still.
	Paused time.Duration `json:"paused_ns"`
	// Crowded counts the times that its server had no room for another connection.
	Crowded int `json:"crowded"`
}

// Plus adds what has happened between two readings of a process's totals.
func (t Trouble) Plus(before, now Trouble) Trouble {
	return Trouble{
		SpansDropped: t.SpansDropped + now.SpansDropped - before.SpansDropped,
		SpansMissing: t.SpansMissing + now.SpansMissing - before.SpansMissing,
		Paused:       t.Paused + now.Paused - before.Paused,
		Crowded:      t.Crowded + now.Crowded - before.Crowded,
	}
}

// Max joins two accounts of one process that begin at the same time.
func (t Trouble) Max(other Trouble) Trouble {
	return Trouble{
		SpansDropped: max(t.SpansDropped, other.SpansDropped),
		SpansMissing: max(t.SpansMissing, other.SpansMissing),
		Paused:       max(t.Paused, other.Paused),
		Crowded:      max(t.Crowded, other.Crowded),
	}
}
