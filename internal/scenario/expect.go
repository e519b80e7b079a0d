package scenario

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario/rule"
)

func readRules(v value, compile func(text string) (rule.Rule, error)) ([]rule.Rule, error) {
	items, err := v.list("[duplicates == 0]")
	if err != nil {
		return nil, err
	}
	if len(items) > MaxRules {
		return nil, items[MaxRules].refuse(fmt.Sprintf("more than %d rules", MaxRules), "Join some with &&.")
	}
	rules := make([]rule.Rule, len(items))
	for i, item := range items {
		if rules[i], err = readRule(item, compile); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func readRule(v value, compile func(text string) (rule.Rule, error)) (rule.Rule, error) {
	var text string
	if err := readText(v, reflect.ValueOf(&text).Elem()); err != nil {
		return rule.Rule{}, err
	}
	r, err := compile(strings.Join(strings.Fields(text), " "))
	if bad, ok := errors.AsType[*rule.Error](err); ok {
		return r, v.refuse(v.describe()+": "+bad.Message, bad.Remedy)
	}
	return r, nil
}

func readLaneRules(v value, into reflect.Value) error {
	rules, err := readRules(v, rule.ForLane)
	into.Set(reflect.ValueOf(rules))
	return err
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
