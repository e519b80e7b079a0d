package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
)

const (
	minTree       = 22
	maxTree       = 32
	barWidth      = 22
	durationWidth = 7
	// maxRows ends a waterfall that no folding can make short.
	maxRows = 80
)

// chart draws waterfalls in the same columns and on the same scale.
type chart struct {
	*screen
	axis time.Duration
	tree int
}

func (s *screen) waterfalls(shown []traces.Shown, titleOf func(traces.Shown) string) {
	if len(shown) == 0 {
		return
	}
	c := chart{screen: s, axis: 1, tree: minTree}
	rows := make([][]*Line, len(shown))
	for i, one := range shown {
		rows[i] = Outline(one.Waterfall)
		c.tree = max(c.tree, min(text.StringWidth(titleOf(one)), maxTree))
		for _, r := range rows[i] {
			c.tree = max(c.tree, min(text.StringWidth(r.lead+sanitize(r.Label)), maxTree))
		}
		c.axis = max(c.axis, one.Waterfall.Duration)
	}
	s.heading("Traces", "on one time scale; █ is the phase that was running when a limit fired")
	for i, one := range shown {
		c.header(titleOf(one))
		for _, r := range rows[i][:min(len(rows[i]), maxRows)] {
			c.row(r)
		}
		if hidden := len(rows[i]) - maxRows; hidden > 0 {
			s.paragraph(indent, faint, "… and "+Count(hidden, "more row", "more rows"))
		}
		if cut := one.Waterfall.Cut; cut > 0 {
			s.paragraph(indent+"! ", caution, "This trace is cut short: "+Count(cut, "span was", "spans were")+" not kept.")
		} else if one.Waterfall.Incomplete {
			s.paragraph(indent+"! ", caution, "Some spans of this trace are missing.")
		}
	}
	c.legend(slices.Concat(rows...))
}

// legend explains what a newcomer could not guess, if it was drawn.
func (c chart) legend(rows []*Line) {
	var lines []string
	if slices.ContainsFunc(rows, func(r *Line) bool { return strings.HasSuffix(r.Label, " 1.1") }) {
		lines = append(lines, "Attempt 1.1 is the gateway's first attempt on behalf of the client's attempt 1.")
	}
	if slices.ContainsFunc(rows, func(r *Line) bool { return strings.HasSuffix(r.Label, " 1r1.1") }) {
		lines = append(lines, "In attempt 1r1.1, r1 marks the first resend of attempt 1, by a proxy or a library.")
	}
	if slices.ContainsFunc(rows, func(r *Line) bool { return slices.Contains(r.Notes, Note{faint, acked}) }) {
		lines = append(lines, acked+": the next machine had every byte of the request. That is not a commit.")
	}
	if len(lines) > 0 {
		c.blank()
	}
	for _, line := range lines {
		c.paragraph(indent, faint, line)
	}
}

func intentTitle(one traces.Shown) string {
	title := truncate(sanitize(one.Lane), maxColumn)
	if one.Intent > 0 {
		title += fmt.Sprintf(", purchase %d", one.Intent)
	}
	return title
}

func (c chart) header(title string) {
	c.blank()
	if text.StringWidth(title) > c.tree {
		c.line(indent + c.paint(strong, title))
		title = ""
	}
	end := " " + Duration(c.axis)
	scale := "0 " + strings.Repeat("─", max(barWidth-2-len(end), 0)) + end
	c.line(indent + c.paint(strong, padRight(title, c.tree)) + " " + c.paint(faint, scale))
}

func (c chart) row(r *Line) {
	labelTone, barTone, fill := plain, neutral, "━"
	switch {
	case r.Folded:
		labelTone, barTone, fill = faint, faint, "┅"
	case r.Row.Blamed():
		labelTone, barTone, fill = bad, bad, "█"
	case r.Row.Kind == trace.SpanKindClient && r.Row.Service == shop.Loadgen:
		labelTone = strong
	case r.Row.Phase != "" || r.Row.Name == "backoff":
		barTone, fill = faint, "─"
	}
	lead := fit(r.lead, c.tree-8)
	label := padRight(truncate(sanitize(r.Label), c.tree-text.StringWidth(lead)), c.tree-text.StringWidth(lead))
	bar, took := c.paint(barTone, c.bar(r.Row.Offset, r.Row.Duration, fill)), Duration(r.Row.Duration)
	if r.Row.Late {
		bar, took = c.paint(faint, fmt.Sprintf("%*s", barWidth, "later")), ""
	}
	left := fmt.Sprintf("%s%s%s %s %*s  ", indent, c.paint(faint, lead), c.paint(labelTone, label), bar, durationWidth, took)
	margin := text.StringWidthWithoutEscSequences(left)
	for _, line := range c.noteLines(r.Notes, Width-margin) {
		c.line(left + line)
		left = padRight(indent+c.paint(faint, fit(r.hanging, c.tree)), margin)
	}
}

// bar is a tick for a span too short to fill half a cell.
func (c chart) bar(offset, duration time.Duration, fill string) string {
	cell := func(d time.Duration) float64 { return min(max(float64(d)/float64(c.axis), 0), 1) * barWidth }
	from := min(int(cell(offset)+0.5), barWidth-1)
	length := max(int(cell(offset+duration)+0.5)-from, 1)
	if cell(duration) < 0.5 && fill != "█" {
		fill, length = "╸", 1
	}
	return padRight(strings.Repeat(" ", from)+strings.Repeat(fill, length), barWidth)
}

// noteLines breaks between notes, and within one only if it is too long. It returns at least one line.
func (s *screen) noteLines(notes []Note, width int) []string {
	lines, used := []string{""}, 0
	for _, n := range notes {
		content := sanitize(n.Text)
		if used > 0 {
			lines[len(lines)-1] += ","
			if used += 2; used+text.StringWidth(content) < width {
				lines[len(lines)-1] += " "
			} else {
				lines, used = append(lines, ""), 0
			}
		}
		for i, part := range wrap(content, width-1) {
			if i > 0 {
				lines, used = append(lines, ""), 0
			}
			lines[len(lines)-1] += s.paint(n.Tone, part)
			used += text.StringWidth(part)
		}
	}
	return lines
}
