// Package rule compiles and runs the expressions of an expect list. A rule is checked against the
// report's types when it is compiled, and its cost is at most its length times the report's.
package rule

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"

	"github.com/retrylab/retrylab/internal/report"
)

const (
	maxLength = 500
	example   = "Compare a field of the report, as in `duplicates == 0`."
)

// Rule is a compiled expression. It may be judged from several goroutines.
type Rule struct {
	Text string
	// Lanes are those that the rule names.
	Lanes []string

	program  *vm.Program
	readings []reading
}

// reading is a part of a rule whose value is shown beside the verdict.
type reading struct {
	text    string
	program *vm.Program
}

// Error says why a rule cannot be compiled. Its message may quote the rule.
type Error struct{ Message, Remedy string }

func (e *Error) Error() string { return e.Message }

// ForLane compiles a rule over one lane of a report. The error is an *Error.
func ForLane(text string) (Rule, error) { return compile(text, laneFields(), nil) }

// ForRound compiles a rule over a whole report with those lanes. The error is an *Error.
func ForRound(text string, lanes []string) (Rule, error) {
	return compile(text, roundFields(lanes), lanes)
}

func compile(text string, scope types.Map, lanes []string) (Rule, error) {
	if len(text) > maxLength {
		return Rule{}, &Error{fmt.Sprintf("longer than %d bytes", maxLength), "Split it into several rules."}
	}
	v, env := vetter{scope: scope, lanes: lanes}, expr.Env(scope)
	program, err := expr.Compile(text, env, expr.Patch(&v), expr.AsBool(), expr.WarnOnAny())
	switch {
	case v.err != nil:
		return Rule{}, v.err
	case err != nil && !v.readsReport: // it could not be parsed
		return Rule{}, &Error{messageOf(err), example + " Put a rule that holds a comma, a bracket or # in 'single quotes'."}
	case err != nil:
		return Rule{}, &Error{messageOf(err), "A rule must be true or false. " + example}
	case !v.readsReport:
		return Rule{}, &Error{"names no field of the report", example}
	}
	r := Rule{Text: text, Lanes: v.named, program: program}
	for _, node := range v.shown {
		part := node.String()
		if isList(node) || isGroup(node) || slices.ContainsFunc(r.readings, func(r reading) bool { return r.text == part }) {
			continue
		}
		if program, err := expr.Compile(part, env); err == nil {
			r.readings = append(r.readings, reading{part, program})
		}
	}
	return r, nil
}

// Judge runs a rule of the named lane or, if laneName is empty, of the round. One that cannot run fails.
func (r Rule) Judge(f Figures, laneName string) report.Expectation {
	if f.err != nil {
		return report.Expectation{Rule: r.Text, Saw: f.err.Error()}
	}
	env, lanes := any(f.round), r.Lanes
	if laneName != "" {
		env, lanes = f.lanes[laneName], []string{laneName}
	}
	for _, name := range lanes {
		if f.lanes[name] == nil {
			return report.Expectation{Rule: r.Text, Saw: "the report has no lane " + name}
		}
	}
	var saw, missing []string
	for _, part := range r.readings {
		if value, err := expr.Run(part.program, env); err == nil {
			saw = append(saw, part.text+" = "+format(value))
		} else { // the whole may still run, if an && or || skips this part
			missing = append(missing, part.text+" has no value")
		}
	}
	verdict, err := expr.Run(r.program, env)
	if err != nil {
		return report.Expectation{Rule: r.Text, Saw: "could not run: " + cmp.Or(strings.Join(missing, ", "), messageOf(err))}
	}
	return report.Expectation{Rule: r.Text, Passed: verdict == true, Saw: strings.Join(saw, ", ")}
}

func format(value any) string {
	switch v := value.(type) {
	case float64:
		return strconv.FormatFloat(math.Round(v*1000)/1000, 'f', -1, 64)
	case string:
		return fmt.Sprintf("%.80q", v)
	default:
		return fmt.Sprintf("%.80s", fmt.Sprint(v))
	}
}

// messageOf leaves out the drawing of the rule that expr appends.
func messageOf(err error) string {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return located.Message
	}
	return err.Error()
}
