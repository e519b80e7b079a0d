// Package view puts a report and its waterfalls into words and pictures.
package view

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/tracing/traces"
)

// SpoiledNotice leads whatever shows a spoiled round.
const SpoiledNotice = "The machine disturbed this round, so its figures say nothing sure about any lane."

// Terminal prints within Width columns. Colour only repeats what the words and marks say.
type Terminal struct {
	Out   io.Writer
	Color bool
	// Lesson is told with a report, as far as the round bears it out.
	Lesson report.Lesson
}

// Report prints a round, with a sequence and a waterfall for each of shown.
func (t Terminal) Report(r *report.Report, shown []traces.Shown) error {
	s := &screen{color: t.Color}
	s.title(r)
	s.scoreboard(r)
	s.timeline(r.Lanes)
	if !Spoiled(r) {
		s.meaning(t.Lesson, r)
	}
	s.sequences(shown)
	s.waterfalls(shown, intentTitle)
	s.warnings(r.Warnings)
	if !Spoiled(r) {
		s.rules(r)
	}
	s.verdict(r)
	_, err := io.WriteString(t.Out, s.String())
	return err
}

// title comes first, unless the round was spoiled.
func (s *screen) title(r *report.Report) {
	if Spoiled(r) {
		s.paragraph(s.paint(bad, "SPOILED")+"  ", strong, SpoiledNotice)
		for _, reason := range r.Spoiled {
			s.paragraph(indent+s.paint(caution, "! "), caution, reason)
		}
		s.blank()
	}
	name, t := fmt.Sprintf("%s, seed %d", r.Scenario, r.Seed), strong
	if r.Title != "" && r.Title != r.Scenario {
		s.paragraph("", strong, r.Title)
		t = faint
	}
	s.paragraph("", t, name)
	for _, f := range SharedFaults(r.Lanes) {
		s.paragraph("Fault: ", plain, DescribeFault(f))
	}
}

func nameWidth(lanes []report.Lane) (width int) {
	for _, l := range lanes {
		width = max(width, min(len(l.Name), maxColumn))
	}
	return width
}

// name begins a line that is about one lane.
func (s *screen) name(name string, width int) string {
	return indent + s.paint(strong, padRight(truncate(sanitize(name), width), width)) + "  "
}

func (s *screen) warnings(warnings []string) {
	if len(warnings) > 0 {
		s.heading("Warnings", "")
	}
	for _, warning := range warnings {
		s.paragraph(indent+s.paint(caution, "! "), caution, warning)
	}
}

func (s *screen) rules(r *report.Report) {
	const across = "all lanes"
	if len(Rules(r)) > 0 {
		s.heading("Expected", "")
	}
	width := max(nameWidth(r.Lanes), len(across))
	for _, l := range r.Lanes {
		s.rulesOf(s.name(l.Name, width), l.Expect)
	}
	s.rulesOf(s.name(across, width), r.Expect)
}

// rulesOf prints the rules that held side by side, and each that failed on lines of its own.
func (s *screen) rulesOf(lead string, rules []report.Expectation) {
	margin := strings.Repeat(" ", text.StringWidthWithoutEscSequences(lead))
	held := ""
	flush := func() {
		if held != "" {
			s.line(lead + held)
			lead, held = margin, ""
		}
	}
	for _, rule := range rules {
		mark, t := s.paint(good, checkMark)+" ", plain
		if !rule.Passed {
			mark, t = s.paint(bad, crossMark)+" ", bad
		}
		fits := func() bool { return text.StringWidthWithoutEscSequences(lead+held+mark+sanitize(rule.Rule)) <= Width }
		if !rule.Passed || !fits() {
			flush()
		}
		if rule.Passed && fits() {
			held += mark + sanitize(rule.Rule) + "   "
			continue
		}
		s.paragraph(lead+mark, t, rule.Rule)
		lead = margin
		if !rule.Passed {
			s.paragraph(margin+indent+"saw ", plain, cmp.Or(rule.Saw, "no figure"))
		}
	}
	flush()
}

func (s *screen) verdict(r *report.Report) {
	rules, broken := len(Rules(r)), len(BrokenRules(r))
	s.blank()
	word, t, why := "FAILED", bad, ""
	switch {
	case r.Interrupted:
		word, t, why = "INTERRUPTED", caution, "The figures cover the round as far as it was played."
	case Spoiled(r):
		word, t, why = "SPOILED", caution, "No lane is judged. The cause is at the top."
	case r.Passed && rules == 0:
		word, t, why = "PASSED", good, "The round was played and audited."
	case r.Passed:
		word, t, why = "PASSED", good, fmt.Sprintf("%d of %s held.", rules, Count(rules, "rule", "rules"))
	case broken > 0:
		why = fmt.Sprintf("%d of %s did not hold.", broken, Count(rules, "rule", "rules"))
	case len(r.Warnings) > 0:
		why = "See the warnings above."
	}
	s.line(strings.TrimSpace(s.paint(t, word) + "  " + why))
}
