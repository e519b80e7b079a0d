package view

import "github.com/retrylab/retrylab/internal/tracing/traces"

// Line is a line of a waterfall.
type Line struct {
	Row   traces.Row
	Depth int
	Label string
	Notes []Note
	// Folded means that it stands for several spans, of which Row has only the times.
	Folded bool
}

// Note is a few words beside a span. Tone is bad, good, caution, notable, faint or empty.
type Note struct{ Tone, Text string }

// Outline picks as much of a trace as can be taken in at a glance.
func Outline(w traces.Waterfall) []Line { return appendLines(nil, outline(w), 0) }

// EverySpan leaves nothing of a trace out.
func EverySpan(w traces.Waterfall) []Line {
	lines := make([]Line, len(w.Rows))
	for i, row := range w.Rows {
		lines[i] = Line{Row: row, Depth: row.Depth, Label: labelOf(row), Notes: named(notesOf(row))}
	}
	return lines
}

func appendLines(lines []Line, branches []*branch, depth int) []Line {
	for _, b := range branches {
		lines = appendLines(append(lines, Line{b.row, depth, b.label, named(b.notes), b.folded}), b.children, depth+1)
	}
	return lines
}

func named(notes []note) []Note {
	tones := map[tone]string{bad: "bad", good: "good", caution: "caution", notable: "notable", faint: "faint"}
	result := make([]Note, len(notes))
	for i, n := range notes {
		result[i] = Note{tones[n.tone], n.text}
	}
	return result
}
