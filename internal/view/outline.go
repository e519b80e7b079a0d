package view

import (
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/phase"
)

// comfortableRows is how long a waterfall may be before its repeats are folded.
const comfortableRows = 32

// Line is a line of a waterfall: a span, or a run of sibling requests that were folded.
type Line struct {
	Row   traces.Row
	Label string
	Notes []Note
	// Folded means that it stands for several spans, of which Row has only the times and the depth.
	Folded bool

	children []*Line
	// lead is the strokes of the tree before the label, and hanging those before further lines of notes.
	lead, hanging string
}

func lineOf(row traces.Row) *Line { return &Line{Row: row, Label: labelOf(row), Notes: notesOf(row)} }

// EverySpan leaves nothing of a trace out.
func EverySpan(w traces.Waterfall) (lines []*Line) {
	for _, row := range w.Rows {
		lines = append(lines, lineOf(row))
	}
	return lines
}

// Outline picks what to draw of a trace: it folds more and more, until the trace is short enough.
func Outline(w traces.Waterfall) (lines []*Line) {
	for _, keep := range []int{0, 6, 3, 2} {
		roots, _ := buildTree(w.Rows, 0, w.Duration)
		if keep > 0 {
			roots = fold(roots, keep)
		} else {
			abridge(roots)
		}
		for _, root := range roots {
			root.drawTree("", "")
		}
		if lines = inOrder(roots); len(lines) <= comfortableRows {
			break
		}
	}
	return lines
}

// inOrder lists the lines, each followed by all those beneath it.
func inOrder(tree []*Line) (lines []*Line) {
	for _, l := range tree {
		lines = append(append(lines, l), inOrder(l.children)...)
	}
	return lines
}

// drawTree gives l and those beneath it their strokes. below is those that run on past l.
func (l *Line) drawTree(lead, below string) {
	l.lead, l.hanging = lead, below
	for i, child := range l.children {
		if i < len(l.children)-1 {
			child.drawTree(below+"├ ", below+"│ ")
		} else {
			child.drawTree(below+"└ ", below+"  ")
			l.hanging += "│"
		}
	}
}

// buildTree makes lines of the leading rows at one depth, with their children, and returns the rows after them.
func buildTree(rows []traces.Row, depth int, axis time.Duration) (lines []*Line, rest []traces.Row) {
	for len(rows) > 0 && rows[0].Depth >= depth {
		l := lineOf(rows[0])
		l.children, rows = buildTree(rows[1:], l.Row.Depth+1, axis)
		// Whether a connection that broke had been used before is the first thing to ask of it.
		if l.Row.ErrorType == "connection_lost" && slices.ContainsFunc(l.children, func(c *Line) bool { return reused(c.Row) }) {
			told := l.Row
			told.ErrorType = "reused_" + told.ErrorType
			l.Notes = notesOf(told)
		}
		// Phases are drawn where one of them failed, or took a time that nothing else explains.
		if l.Row.Timeout == nil {
			l.children = slices.DeleteFunc(l.children, func(c *Line) bool {
				slow := c.Row.Phase != phase.Server && c.Row.Duration > max(axis/10, 20*time.Millisecond)
				return c.Row.Phase != "" && !c.Row.Failed && !slow
			})
		}
		// Each finding has an audit span, and they all name the same orders.
		if last := len(lines) - 1; last >= 0 && l.Row.Name == tracing.Audit && lines[last].Row.Name == tracing.Audit {
			l.Row.Findings = slices.Concat(lines[last].Row.Findings, l.Row.Findings)
			l.Notes, lines = notesOf(l.Row), lines[:last]
		}
		lines = append(lines, l)
	}
	return lines, rows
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
