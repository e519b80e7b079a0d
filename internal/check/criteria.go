package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/junit"
)

// Criteria say what it takes to pass a check, of an endpoint or of a client.
type Criteria struct {
	Strict bool     `help:"Fail on a warning, and on a probe that was not run, unless --skip names it."`
	Skip   []string `placeholder:"PROBE" help:"Do not run this probe. Repeatable."`
}

// CheckNames refuses a --skip that names none of the probes, or leaves none of them.
func (c Criteria) CheckNames(probes []string) error {
	for _, name := range c.Skip {
		if !slices.Contains(probes, name) {
			return fmt.Errorf("--skip: there is no probe %.40q; the probes are %s", name, strings.Join(probes, ", "))
		}
	}
	if !slices.ContainsFunc(probes, func(name string) bool { return !c.Skips(name) }) {
		return fmt.Errorf("--skip names all %d probes, so nothing would be tested", len(probes))
	}
	return nil
}

// Skips reports whether --skip names the probe.
func (c Criteria) Skips(probe string) bool { return slices.Contains(c.Skip, probe) }

// Fails reports whether a probe's verdict fails the check.
func (c Criteria) Fails(probe string, v Verdict) bool {
	return v == Fail || c.Strict && (v == Warn || v == Skipped && !c.Skips(probe))
}

// Case is a probe's result for --junit. It is a failure exactly if it fails the check.
func (c Criteria) Case(probe string, v Verdict, detail string) junit.Case {
	result := junit.Case{Name: probe, Message: detail}
	switch v {
	case Warn:
		result.Message = "Warning: " + detail
	case Skipped:
		result.Outcome, result.Message = junit.Skipped, "Not run: "+detail
	case Inconclusive:
		result.Outcome = junit.Errored
	}
	if c.Fails(probe, v) {
		result.Outcome = junit.Failed
	}
	return result
}
