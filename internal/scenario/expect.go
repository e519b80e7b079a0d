package scenario

import (
	"errors"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario/rule"
)

func readRules(v value, compile func(text string) (rule.Rule, error)) []rule.Rule {
	rules := []rule.Rule{}
	for _, item := range atMost(v.list("[duplicates == 0]"), MaxRules, "rules", "Join some with &&.") {
		rules = append(rules, readRule(item, compile))
	}
	return rules
}

func readRule(v value, compile func(text string) (rule.Rule, error)) rule.Rule {
	r, err := compile(strings.Join(strings.Fields(v.plainText()), " "))
	if bad, ok := errors.AsType[*rule.Error](err); ok {
		v.refuse(v.describe()+": "+bad.Message, bad.Remedy)
	}
	return r
}

// Judge fills in the Expect of the report and of each of its lanes, and reports whether every rule
// passed. A rule about a lane that the report lacks fails. It leaves r.Passed to the caller.
func (s *Scenario) Judge(r *report.Report) bool {
	figures := rule.Read(r)
	r.Expect = make([]report.Expectation, 0, len(s.Expect))
	for i := range r.Lanes {
		r.Lanes[i].Expect = []report.Expectation{}
	}
	passed := true
	judge := func(rules []rule.Rule, laneName string, results *[]report.Expectation) {
		for _, one := range rules {
			result := one.Judge(figures, laneName)
			*results = append(*results, result)
			passed = passed && result.Passed
		}
	}
	for _, l := range s.Lanes {
		results := &r.Expect
		if i := slices.IndexFunc(r.Lanes, func(played report.Lane) bool { return played.Name == l.Name }); i >= 0 {
			results = &r.Lanes[i].Expect
		}
		judge(l.Expect, l.Name, results)
	}
	judge(s.Expect, "", &r.Expect)
	return passed
}
