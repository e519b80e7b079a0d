package view

import (
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/attr"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/phase"
)

// comfortableRows is how long a waterfall may be before its repeats are folded.
const comfortableRows = 32

// branch is a line of a waterfall and those beneath it. It stands for a span, or for a run of
// sibling requests that were folded.
type branch struct {
	row      traces.Row
	label    string
	notes    []Note
	folded   bool
	children []*branch
}

// Line is a line of a waterfall.
type Line struct {
	Row   traces.Row
	Depth int
	Label string
	Notes []Note
	// Folded means that it stands for several spans, of which Row has only the times.
	Folded bool
}

// Outline is the lines that a terminal would show of a trace.
func Outline(w traces.Waterfall) []Line { return appendLines(nil, outline(w), 0) }

// EverySpan leaves nothing of a trace out.
func EverySpan(w traces.Waterfall) []Line {
	lines := make([]Line, len(w.Rows))
	for i, row := range w.Rows {
		lines[i] = Line{Row: row, Depth: row.Depth, Label: labelOf(row), Notes: notesOf(row)}
	}
	return lines
}

func appendLines(lines []Line, branches []*branch, depth int) []Line {
	for _, b := range branches {
		lines = appendLines(append(lines, Line{b.row, depth, b.label, b.notes, b.folded}), b.children, depth+1)
	}
	return lines
}

// outline picks what to draw of a trace: as much as can be taken in at a glance.
func outline(w traces.Waterfall) []*branch {
	var roots []*branch
	for _, keep := range []int{0, 6, 3, 2} {
		roots, _ = grow(w.Rows, 0, w.Duration)
		if keep > 0 {
			roots = fold(roots, keep)
		} else {
			abridge(roots)
		}
		if size(roots) <= comfortableRows {
			break
		}
	}
	return roots
}

// grow makes branches of the leading rows at one depth, and returns the rows after them.
func grow(rows []traces.Row, depth int, axis time.Duration) (branches []*branch, rest []traces.Row) {
	for len(rows) > 0 && rows[0].Depth >= depth {
		b := &branch{row: rows[0], notes: notesOf(rows[0])}
		b.children, rows = grow(rows[1:], b.row.Depth+1, axis)
		b.label = labelOf(b.row)
		// Whether a connection that broke had been used before is the first thing to ask of it.
		if b.row.ErrorType == "connection_lost" && slices.ContainsFunc(b.children, (*branch).reused) {
			told := b.row
			told.ErrorType = "reused_" + told.ErrorType
			b.notes = notesOf(told)
		}
		// Phases are drawn where one of them failed, or took a time that nothing else explains.
		if b.row.Timeout == nil {
			b.children = slices.DeleteFunc(b.children, func(c *branch) bool {
				slow := c.row.Phase != phase.Server && c.row.Duration > max(axis/10, 20*time.Millisecond)
				return c.row.Phase != "" && !c.row.Failed && !slow
			})
		}
		// Each finding has an audit span, and they all name the same orders.
		if last := len(branches) - 1; last >= 0 && b.row.Name == attr.Audit && branches[last].row.Name == attr.Audit {
			b.row.Findings = slices.Concat(branches[last].row.Findings, b.row.Findings)
			b.notes, branches = notesOf(b.row), branches[:last]
		}
		branches = append(branches, b)
	}
	return branches, rows
}

func labelOf(r traces.Row) string {
	_, attempt, _ := strings.Cut(r.Attempt, "/")
	switch {
	case r.Kind == trace.SpanKindServer && r.Depth == 0 && r.Service == shop.Gateway && attempt != "":
		return "attempt " + attempt + " at gateway" // a guest's, of which there is no span of its own
	case r.Kind == trace.SpanKindServer:
		return string(r.Service)
	case r.Kind == trace.SpanKindClient && strings.HasPrefix(attempt, "0."): // a recovery's
		run, n, _ := strings.Cut(attempt[2:], ".")
		return "run " + run + ", attempt " + n
	case r.Kind == trace.SpanKindClient && r.Service == shop.Loadgen && r.Name == shop.ListOrders:
		return "lookup by reference"
	case r.Kind == trace.SpanKindClient && attempt != "" && strings.HasPrefix(r.Name, "POST "):
		return "attempt " + attempt
	case r.Phase != "":
		return r.Name + " phase"
	default:
		return r.Name
	}
}

func (b *branch) reused() bool { return reused(b.row) }

func size(branches []*branch) int {
	n := len(branches)
	for _, b := range branches {
		n += size(b.children)
	}
	return n
}
