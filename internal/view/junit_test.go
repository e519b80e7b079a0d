package view

import (
	"maps"
	"testing"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/junit"
	"github.com/retrylab/retrylab/internal/report"
)

func TestJUnitHasAFailureOnlyIfTheRoundFailed(t *testing.T) {
	type outcomes = map[string]junit.Outcome
	lanes := func(held bool) []report.Lane {
		return []report.Lane{{Name: "a", Expect: []report.Expectation{{Rule: "lost < 1", Passed: held}}}}
	}
	for name, c := range map[string]struct {
		report report.Report
		want   outcomes
	}{
		"passed":         {report.Report{Passed: true, Lanes: lanes(true)}, outcomes{"round": junit.Passed, "a: lost < 1": junit.Passed}},
		"a rule failed":  {report.Report{Lanes: lanes(false)}, outcomes{"round": junit.Passed, "a: lost < 1": junit.Failed}},
		"a broken proxy": {report.Report{Lanes: lanes(true)}, outcomes{"round": junit.Failed, "a: lost < 1": junit.Passed}},
		"spoiled":        {report.Report{Spoiled: []string{"A stall."}, Lanes: lanes(false)}, outcomes{"round": junit.Errored, "a: lost < 1": junit.Skipped}},
		"interrupted":    {report.Report{Interrupted: true, Lanes: lanes(false)}, outcomes{"round": junit.Errored, "a: lost < 1": junit.Skipped}},
	} {
		if got := outcomesOf(JUnit(&c.report, false)); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestJUnitFailsAGuestOnlyForItsOwnMistakes(t *testing.T) {
	got := outcomesOf(JUnit(&report.Report{Lanes: []report.Lane{{
		Tested: []judge.Rule{judge.UnsafeResend, judge.NoBackoff, judge.Hammering},
		Findings: []report.GuestFinding{
			{Rule: judge.UnsafeResend, Verdict: judge.Fail, References: []int{1}},
			{Rule: judge.NoBackoff, Verdict: judge.Warn, References: []int{1}},
		},
		WrongReferences: []report.Reference{{Reference: 2, Excused: true}},
	}}}, true))
	for name, want := range map[string]junit.Outcome{
		"unsafe-resend": junit.Failed, "no-backoff": junit.Passed, "hammering": junit.Passed, "no-jitter": junit.Skipped,
		"each reference placed once": junit.Passed,
	} {
		if outcome, found := got[name]; !found || outcome != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func outcomesOf(suite junit.Suite) map[string]junit.Outcome {
	outcomes := map[string]junit.Outcome{}
	for _, c := range suite.Cases {
		outcomes[c.Name] = c.Outcome
	}
	return outcomes
}
