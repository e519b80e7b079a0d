package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/junit"
	"github.com/retrylab/retrylab/internal/report"
)

// JUnit has a case for each rule of a round, and one for the round itself. There is a failure only
// if the round failed: one that was spoiled or interrupted is an error, and its rules are not judged.
func JUnit(r *report.Report, guest bool) junit.Suite {
	var cases []junit.Case
	if guest {
		cases = guestCases(r.Lanes[0])
	}
	for _, l := range r.Lanes {
		cases = append(cases, ruleCases(l.Name, l.Expect)...)
	}
	cases = append(cases, ruleCases("all lanes", r.Expect)...)

	warnings := strings.Join(r.Warnings, "\n")
	round := junit.Case{Name: "round", Message: "The round was played and audited.", Evidence: warnings}
	switch {
	case r.Interrupted:
		round.Outcome, round.Message = junit.Errored, "The round was interrupted."
	case Spoiled(r):
		round.Outcome, round.Message = junit.Errored, "The machine spoiled the round. "+strings.Join(r.Spoiled, "; ")
	case !r.Passed && !slices.ContainsFunc(cases, func(c junit.Case) bool { return c.Outcome == junit.Failed }):
		round = junit.Case{Name: round.Name, Outcome: junit.Failed, Message: cmp.Or(warnings, "The round failed.")}
	}
	if round.Outcome == junit.Errored {
		for i, c := range cases {
			cases[i] = junit.Case{Name: c.Name, Outcome: junit.Skipped, Message: "Not judged: see the error of the round."}
		}
	}
	return junit.Suite{Name: r.Scenario, Cases: append([]junit.Case{round}, cases...)}
}

func ruleCases(scope string, rules []report.Expectation) (cases []junit.Case) {
	for _, rule := range rules {
		c := junit.Case{Name: scope + ": " + rule.Rule, Message: "saw " + cmp.Or(rule.Saw, "no figure")}
		if !rule.Passed {
			c.Outcome = junit.Failed
		}
		cases = append(cases, c)
	}
	return cases
}

func guestCases(l report.Lane) []junit.Case {
	rules := judge.Rules()
	cases := make([]junit.Case, len(rules)+1)
	for i, rule := range rules {
		cases[i].Name = string(rule)
		if !slices.Contains(l.Tested, rule) {
			cases[i].Outcome, cases[i].Message = junit.Skipped, "The client had no chance to break this rule."
		}
	}
	cases[len(rules)].Name = "each reference placed once"
	for _, d := range Diagnose(l) {
		c := &cases[len(rules)]
		if i := slices.Index(rules, judge.Rule(d.What)); i >= 0 {
			c = &cases[i]
		}
		if c.Outcome == junit.Skipped {
			*c = junit.Case{Name: c.Name}
		}
		if d.Fails {
			c.Outcome = junit.Failed
		}
		c.Message = strings.TrimSpace(c.Message + "\n" + d.What + ": " + d.List() + ". " + d.Why)
	}
	return cases
}
