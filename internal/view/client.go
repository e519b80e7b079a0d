package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/check"
	"github.com/retrylab/retrylab/internal/check/command"
	"github.com/retrylab/retrylab/internal/check/judge"
)

// Client prints the report of `retrylab check -- COMMAND`.
func (t Terminal) Client(r *command.Report) error {
	s := &screen{color: t.Color}
	for _, c := range r.Calls {
		s.heading(c.Call, "what was measured")
		for _, fact := range c.Summary {
			s.paragraph(indent+padRight(fact.Label, 13), plain, fact.Text)
		}
		s.blank()
		probes := r.ProbesOf(c)
		for _, p := range probes {
			label, t := probeLabel(p.Verdict)
			s.paragraph(indent+s.paint(t, padRight(label, 9))+padRight(p.Name, 14)+s.paint(faint, padRight(p.Title, 21)), plain, p.Behavior)
		}
		s.clientFindings(probes)
	}
	for _, note := range r.Notes {
		s.blank()
		s.paragraph("", caution, note)
	}
	s.measuredLanes(r.Calls)
	s.clientVerdict(r)
	_, err := io.WriteString(t.Out, s.String())
	return err
}

func probeLabel(v check.Verdict) (string, tone) {
	switch v {
	case check.Pass:
		return "ok", good
	case check.Warn:
		return "warning", caution
	case check.Fail:
		return "FAILED", bad
	case check.Skipped:
		return "not run", faint
	default:
		return "UNKNOWN", caution
	}
}

// clientFindings prints each finding once, the failures first, with the attempts of the first probe that shows it.
func (s *screen) clientFindings(probes []command.Result) {
	var printed []command.Finding
	for _, verdict := range []judge.Verdict{judge.Fail, judge.Inconclusive, judge.Warn} {
		for _, p := range probes {
			for _, f := range p.Findings {
				if f.Verdict != verdict || slices.Contains(printed, f) {
					continue
				}
				printed = append(printed, f)
				var shownBy []string
				for _, other := range probes {
					if slices.Contains(other.Findings, f) {
						shownBy = append(shownBy, other.Name)
					}
				}
				label, t := probeLabel(check.Verdict(f.Verdict))
				s.blank()
				s.paragraph(indent+s.paint(t, label+" "+string(f.Rule))+" ", faint, "in "+strings.Join(shownBy, ", "))
				s.paragraph(indent+indent, plain, f.Detail)
				for _, attempt := range p.Evidence() {
					s.line(indent + indent + indent + attempt)
				}
				s.paragraph(indent+indent, plain, f.Advice)
				s.line(indent + indent + s.paint(faint, "The lesson: retrylab run "+f.Lesson))
			}
		}
	}
}

func (s *screen) measuredLanes(calls []command.Call) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c command.Call) bool { return c.Lane == "" })
	if len(calls) == 0 {
		return
	}
	s.heading("The nearest policy", "paste it under `lanes:` in a scenario, to see what it does under load")
	for _, c := range calls {
		s.line(indent + "# " + c.Call)
		for line := range strings.Lines(c.Lane) {
			s.line(indent + strings.TrimSuffix(line, "\n"))
		}
	}
}

func (s *screen) clientVerdict(r *command.Report) {
	outcome, t := "PASSED", good
	if r.Failed() {
		outcome, t = "FAILED", bad
	} else if !r.Passed {
		outcome, t = "INCONCLUSIVE", caution
	}
	var counts []string
	for _, v := range []check.Verdict{check.Fail, check.Inconclusive, check.Warn, check.Pass, check.Skipped} {
		if label, _ := probeLabel(v); r.Count(v) > 1 && v == check.Warn {
			counts = append(counts, fmt.Sprint(r.Count(v), " warnings"))
		} else if r.Count(v) > 0 {
			counts = append(counts, fmt.Sprint(r.Count(v), " ", strings.ToLower(label)))
		}
	}
	sentence := "Probes: " + strings.Join(counts, ", ") + "."
	switch {
	case r.Failed() && r.Count(check.Fail) == 0:
		sentence += " Under --strict, a warning or a probe that was not run fails."
	case r.Passed && !slices.ContainsFunc(r.Calls, func(c command.Call) bool { return c.KeepsKey != nil }):
		sentence += " No retry was seen that could test its keys."
	}
	s.blank()
	s.paragraph(s.paint(t, outcome)+"  ", plain, sentence)
}
