package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
)

// lifelineGap is the columns from one lifeline to the next.
const lifelineGap = 22

// sequences prints who sent what to whom, for each of shown.
func (s *screen) sequences(shown []traces.Shown) {
	if len(shown) == 0 {
		return
	}
	sequences := make([]Sequence, len(shown))
	for i, one := range shown {
		sequences[i] = NewSequence(one.Waterfall)
	}
	lifelines, names := Lifelines(sequences...), ""
	for _, service := range lifelines {
		names += padRight(ServiceName(service), lifelineGap)
	}
	s.heading("Messages", "in order; #1 is the first attempt, and K1 the first idempotency key")
	for i, sequence := range sequences {
		s.blank()
		s.line(indent + s.paint(strong, intentTitle(shown[i])))
		margin := indent + strings.Repeat(" ", durationWidth+1)
		s.line(margin + s.paint(faint, names))
		for _, step := range sequence.Steps {
			s.line(fmt.Sprintf("%s%s %s", indent, s.paint(faint, fmt.Sprintf("%*s", durationWidth, Duration(step.At))), s.stepLine(step, lifelines, Width-len(margin))))
		}
		for _, line := range s.noteLines(sequence.Ending, Width-len(margin)) {
			s.line(margin + line)
		}
	}
}

// stepLine lays a step over the lifelines.
func (s *screen) stepLine(step Step, lifelines []shop.Service, width int) string {
	from, to := slices.Index(lifelines, step.From)*lifelineGap, slices.Index(lifelines, step.To)*lifelineGap
	left := min(from, to)
	var drawn string
	if step.Message() {
		left++
		drawn = truncate(arrowText(step, max(from, to)-left), width-left)
	} else {
		marks := map[StepKind]string{LookupStep: "○", CommitStep: "■", WaitStep: "┆", FailureStep: crossMark, FoldedStep: "⋮"}
		drawn = truncate(marks[step.Kind]+" "+step.Label+" ", width-left)
	}
	behind := []rune(strings.TrimSpace(strings.Repeat(padRight("│", lifelineGap), len(lifelines))))
	right := min(left+text.StringWidth(drawn), len(behind))
	return s.paint(faint, string(behind[:left])) + s.paint(step.Tone, drawn) + s.paint(faint, string(behind[right:]))
}

// arrowText draws an arrow of that width. A lost message stops short, at a cross. A label that
// does not fit on the arrow comes after it.
func arrowText(step Step, width int) string {
	start, end := "─", "►"
	switch {
	case step.Kind == RequestStep && step.Lost:
		end = crossMark + " "
	case step.Lost:
		start, end = " "+crossMark, "─"
	case step.Kind == ReplyStep:
		start, end = "◄", "─"
	}
	inner := width - text.StringWidth(start+end)
	label := " " + strings.TrimSpace(step.Label+" "+step.Key) + " "
	spare := inner - text.StringWidth(label)
	if spare < 0 {
		return start + strings.Repeat("─", inner) + end + "│" + label
	}
	return start + strings.Repeat("─", spare/2) + label + strings.Repeat("─", spare-spare/2) + end
}
