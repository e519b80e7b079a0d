package command

import (
	"strings"

	"github.com/retrylab/retrylab/internal/junit"
)

// Suites has a suite for each call, with a case for each probe.
func (r *Report) Suites() (suites []junit.Suite) {
	for _, c := range r.Calls {
		suite := junit.Suite{Name: c.Call}
		for _, p := range r.ProbesOf(c) {
			result := r.criteria.Case(p.Name, p.Verdict, p.Detail)
			result.Evidence = strings.Join(p.Evidence(), "\n")
			suite.Cases = append(suite.Cases, result)
		}
		suites = append(suites, suite)
	}
	return suites
}
