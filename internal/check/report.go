package check

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

// width is the most columns that a line of the report takes.
const width = 100

// A Verdict is what one probe found.
type Verdict string

// Fail and Inconclusive keep a check from passing. Criteria says when the others do.
const (
	Pass         Verdict = "pass"
	Warn         Verdict = "warn"         // no harm was seen, but something deserves a look
	Fail         Verdict = "fail"         // a client that retries would be harmed
	Skipped      Verdict = "skipped"      // not run, for want of an input or by --skip
	Inconclusive Verdict = "inconclusive" // the endpoint gave no answer that can be judged
)

// A Result is one probe's. Its text holds no secret, no body and no control character but curl's line ends.
type Result struct {
	Name      string   `json:"name"`
	Title     string   `json:"title"`
	Verdict   Verdict  `json:"verdict"`
	Detail    string   `json:"detail"`
	Effects   *int     `json:"effects"`   // nil if they were not counted
	Reproduce []string `json:"reproduce"` // commands for a POSIX shell, after Fail and Warn
}

// A Report is the outcome of a whole check.
type Report struct {
	Method          string     `json:"method"`
	URL             string     `json:"url"`
	Passed          bool       `json:"passed"`
	EffectsVerified bool       `json:"effects_verified"`
	Probes          []Result   `json:"probes"`
	Variables       []Variable `json:"variables"`
	criteria        Criteria
}

func (c *Check) newReport(results []Result, used variables) *Report {
	address := strings.ReplaceAll(variables{}.hideURL(c.endpoint.url, "the URL").String(), uniqueMark, "{{unique}}")
	r := &Report{Method: c.endpoint.method, URL: address, Probes: results, Variables: used.list(), criteria: c.criteria}
	r.Passed = !r.Failed() && r.Count(Inconclusive) == 0
	for _, result := range results {
		r.EffectsVerified = r.EffectsVerified || result.Effects != nil
	}
	return r
}

// Failed reports whether the endpoint is at fault. If it neither failed nor passed, it could not be judged.
func (r *Report) Failed() bool { return len(r.names(r.fails)) > 0 }

func (r *Report) fails(result Result) bool { return r.criteria.Fails(result.Name, result.Verdict) }

func (r *Report) names(chosen func(Result) bool) (names []string) {
	for _, result := range r.Probes {
		if chosen(result) {
			names = append(names, result.Name)
		}
	}
	return names
}

// Count returns the number of probes with the verdict v.
func (r *Report) Count(v Verdict) int { return len(r.with(v)) }

func (r *Report) with(v Verdict) []string {
	return r.names(func(result Result) bool { return result.Verdict == v })
}

// WriteText writes the report for people.
func (r *Report) WriteText(w io.Writer, color bool) error {
	const labelWidth, titleWidth = 9, 22
	var b strings.Builder
	b.WriteString(hang(r.Method+" ", len(r.Method)+1, r.URL) + "\n")
	for _, result := range r.Probes {
		label, paint := result.Verdict.label()
		label = fmt.Sprintf("%-*s", labelWidth, label)
		if color {
			label = paint.EscapeSeq() + label + text.EscapeReset
		}
		b.WriteString(hang(fmt.Sprintf("%s%-*s", label, titleWidth, result.Title), labelWidth+titleWidth, result.Detail))
	}
	for _, result := range r.Probes {
		if result.Verdict != Fail {
			continue
		}
		heading := "# To reproduce: " + result.Title
		if result.Effects != nil {
			heading += ". Count the effects before and after."
		}
		fmt.Fprintf(&b, "\n%s\n%s\n", heading, strings.Join(result.Reproduce, "\n"))
	}
	if r.Count(Fail) > 0 {
		b.WriteString(toSet(r.Variables))
	}
	b.WriteString("\n" + hang("", 0, r.summary()))
	if untried := r.with(Skipped); len(untried) > 0 {
		b.WriteString("Not tried: " + strings.Join(untried, ", ") + ".\n") // on one line, for tail and grep
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// toSet follows the curl lines.
func toSet(variables []Variable) string {
	if len(variables) == 0 {
		return ""
	}
	lines := "\nBefore you run those lines, set:\n"
	for _, v := range variables {
		lines += hang("  ", 2, v.Name+" to "+v.Meaning)
	}
	return lines
}

// Outweighs reports whether v decides a probe that has both verdicts.
func (v Verdict) Outweighs(other Verdict) bool {
	lightestFirst := []Verdict{Skipped, Pass, Warn, Inconclusive, Fail}
	return slices.Index(lightestFirst, v) > slices.Index(lightestFirst, other)
}

func (v Verdict) label() (string, text.Color) {
	switch v {
	case Pass:
		return "ok", text.FgGreen
	case Warn:
		return "warning", text.FgYellow
	case Fail:
		return "FAILED", text.FgRed
	case Skipped:
		return "not run", text.Faint
	default:
		return "UNKNOWN", text.FgYellow
	}
}

func (r *Report) summary() string {
	outcome := "Passed"
	if r.Failed() {
		outcome = "Failed"
	} else if !r.Passed {
		outcome = "Inconclusive"
	}
	var counts []string
	for _, v := range []Verdict{Fail, Inconclusive, Pass, Warn, Skipped} {
		if n := r.Count(v); n > 0 {
			label, _ := v.label()
			counts = append(counts, fmt.Sprintf("%d %s", n, strings.ToLower(label)))
		}
	}
	effects := "Effects were not verified: equal answers do not prove one effect. Give --count-cmd to count them."
	if r.EffectsVerified {
		effects = "Effects were counted with --count-cmd."
	}
	if strict := r.names(func(result Result) bool { return r.fails(result) && result.Verdict != Fail }); len(strict) > 0 {
		effects += " --strict fails " + strings.Join(strict, ", ") + "; --skip leaves a probe out."
	}
	return fmt.Sprintf("%s: %s. %s", outcome, strings.Join(counts, ", "), effects)
}

// hang wraps a paragraph beside a lead that takes indent columns.
func hang(lead string, indent int, paragraph string) string {
	var b strings.Builder
	for line := range strings.SplitSeq(text.WrapSoft(paragraph, width-indent-1), "\n") {
		b.WriteString(lead + strings.TrimRight(line, " ") + "\n")
		lead = strings.Repeat(" ", indent)
	}
	return b.String()
}
