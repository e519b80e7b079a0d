package traces

import (
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
)

// Reference lays a guest's attempts for one reference on one time axis, each as a root. They may
// be traces of their own, or parts of a trace that the guest began and that holds more.
func (s *Store) Reference(reference report.Reference) (Waterfall, bool) {
	var joined Waterfall
	var end time.Time
	for _, attempt := range reference.FirstAttempts {
		id, _ := trace.TraceIDFromHex(attempt.TraceID) // no trace has the zero id
		whole, _ := s.Waterfall(id)
		at := slices.IndexFunc(whole.Rows, func(r Row) bool { return r.SpanID.String() == attempt.SpanID })
		if at < 0 {
			joined.Incomplete = true
			continue
		}
		rows := Subtree(whole.Rows, at)
		if len(joined.Rows) == 0 {
			joined.TraceID, joined.Start = id, whole.Start.Add(rows[0].Offset)
		}
		for _, row := range rows {
			start := whole.Start.Add(row.Offset)
			row.Depth, row.Offset = row.Depth-rows[0].Depth, max(start.Sub(joined.Start), 0)
			if stop := start.Add(row.Duration); !row.Late && stop.After(end) {
				end = stop
			}
			joined.Rows = append(joined.Rows, row)
		}
		joined.Cut, joined.Incomplete = max(joined.Cut, whole.Cut), joined.Incomplete || whole.Incomplete
	}
	joined.Duration = end.Sub(joined.Start)
	return joined, len(joined.Rows) > 0
}

// Subtree returns the row at an index, and all beneath it.
func Subtree(rows []Row, from int) []Row {
	to := from + 1
	for to < len(rows) && rows[to].Depth > rows[from].Depth {
		to++
	}
	return rows[from:to]
}
