package view

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/tune"
)

const (
	plotRows, plotColumns = 13, 73
	plotMargin            = 11
)

// Tuning prints the answer of a search.
func (t Terminal) Tuning(a *tune.Answer) error {
	s, words := &screen{color: t.Color}, NewTuning(a)
	s.paragraph("", strong, words.Title)
	for _, fact := range words.Facts {
		s.paragraph("", plain, fact)
	}
	s.plot(words.Chart)
	s.tuneTable(words)
	if len(words.Findings) > 0 {
		s.heading("What it means", "")
	}
	for _, finding := range words.Findings {
		s.paragraph(indent+"- ", finding.Tone, finding.Text)
	}
	if words.YAML != "" {
		s.code("The best policy in a scenario", words.YAML)
		s.code("The best policy in Go", words.Go)
	}
	s.blank()
	s.paragraph(s.paint(words.Verdict.Tone, words.Verdict.Text)+"  ", plain, words.Reason)
	_, err := io.WriteString(t.Out, s.String())
	return err
}

func (s *screen) code(title, code string) {
	s.heading(title, "")
	for line := range strings.SplitSeq(code, "\n") {
		s.line(indent + strings.ReplaceAll(line, "\t", "    "))
	}
}

func (s *screen) plot(c TuneChart) {
	row := func(y float64) int { return int(math.Round((1 - y) * (plotRows - 1))) }
	column := func(x float64) int { return int(math.Round(x * (plotColumns - 1))) }
	var cells [plotRows][plotColumns]string
	for y := range cells {
		for x := range cells[y] {
			cells[y][x] = " "
		}
	}
	for _, p := range c.Policies {
		cells[row(p.Y)][column(p.X)] = s.paint(faint, "·")
	}
	goalRow, goalColumn := row(c.Goal.Y), column(c.Goal.X)
	for x := range goalColumn {
		cells[goalRow][x] = s.paint(good, "─")
	}
	for y := range goalRow {
		cells[y][goalColumn] = s.paint(good, "│")
	}
	cells[goalRow][goalColumn] = s.paint(good, "┘")
	// Lanes that fall in one cell stand side by side.
	marked := map[[2]int]bool{}
	for _, l := range c.Lanes {
		y, x, t := row(l.Y), column(l.X), caution
		for step := 1 - 2*(x*2/plotColumns); marked[[2]int{y, x}]; {
			x += step
		}
		if l.Proposed {
			t = notable
		}
		cells[y][x], marked[[2]int{y, x}] = s.paint(t, l.Mark), true
	}

	s.heading("Success against load", "each · is a policy; the goal is the upper left box")
	for y := range cells {
		label := "│"
		if i := slices.IndexFunc(c.Success, func(t Tick) bool { return row(t.At) == y }); i >= 0 {
			label = c.Success[i].Label + " ┤"
		}
		s.line(s.paint(faint, fmt.Sprintf("%*s", plotMargin, label)) + strings.Join(cells[y][:], ""))
	}
	s.line(s.paint(faint, fmt.Sprintf("%*s", plotMargin, "└")+strings.Repeat("─", plotColumns)))
	labels := ""
	for _, tick := range c.Load {
		labels = padRight(labels, plotMargin+column(tick.At)-len(tick.Label)/2) + tick.Label
	}
	s.line(s.paint(faint, labels))
	s.line(s.paint(faint, strings.Repeat(" ", plotMargin)+c.LoadTitle()))
}

func (s *screen) tuneTable(words Tuning) {
	const nameWidth = 26
	widths := []int{17, 9, 17, 8, 20}
	line := func(lead string, t tone, cell func(i int) string) {
		for i, width := range widths {
			lead += s.paint(t, fmt.Sprintf("%*s", width, cell(i)))
		}
		s.line(lead)
	}
	s.blank()
	line(padRight("", nameWidth+2), strong, func(i int) string { return TuneColumns()[i] })
	for _, r := range words.Rows {
		t, name := plain, r.Name
		if r.Contradicts {
			t, name = bad, crossMark+" "+name
		}
		line(s.paint(strong, r.Mark+" "+padRight(truncate(name, nameWidth), nameWidth)), t, func(i int) string { return r.Cells[i][0] })
		line(padRight("", nameWidth+2), faint, func(i int) string { return r.Cells[i][1] })
		s.paragraph(indent, plain, r.Policy)
	}
	s.blank()
	s.paragraph("", faint, words.Legend)
}
