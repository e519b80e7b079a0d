// Package judge says whether a client retried safely, from a record of its attempts. It goes by
// what the client could know when it sent each one, and never by what the server really did.
package judge

import (
	"cmp"
	"slices"
	"time"
)

// Rule is one thing that a client must not do.
type Rule string

const (
	UnsafeResend Rule = "unsafe-resend"
	ChangedRetry Rule = "changed-retry"
	EarlyRetry   Rule = "early-retry"
	Hammering    Rule = "hammering"
	LeftInDoubt  Rule = "left-in-doubt"
	FutileRetry  Rule = "futile-retry"
	NoBackoff    Rule = "no-backoff"
	NoJitter     Rule = "no-jitter"
	NoTimeout    Rule = "no-timeout"
)

// Rules lists them all, the gravest first.
func Rules() []Rule {
	return []Rule{UnsafeResend, ChangedRetry, EarlyRetry, Hammering, LeftInDoubt, FutileRetry, NoBackoff, NoJitter, NoTimeout}
}

// Lesson names the lesson that explains the rule.
func (r Rule) Lesson() string {
	return map[Rule]string{
		UnsafeResend: "lost-response", ChangedRetry: "key-choices", EarlyRetry: "retry-after", Hammering: "retry-budget",
		LeftInDoubt: "cancel-is-not-rollback", FutileRetry: "not-retryable", NoBackoff: "jitter", NoJitter: "jitter", NoTimeout: "deadline-budget",
	}[r]
}

// Verdict is how much a finding weighs. Only Fail fails a client.
type Verdict string

const (
	Fail         Verdict = "fail"
	Warn         Verdict = "warn"
	Inconclusive Verdict = "inconclusive"
)

// Options say what is asked of the client.
type Options struct {
	// StatusConfirms lets a 2xx status line settle a call, though the body was cut.
	StatusConfirms bool
	// MustResolve fails a client that meets an unknown outcome, and neither retries nor looks.
	MustResolve bool
	// Noise is how much the machine may have added to a wait. A smaller difference is not taken for jitter.
	Noise time.Duration
}

// Finding is one mistake, with every call that shows it. It has no text of the client's.
type Finding struct {
	Rule           Rule
	Verdict        Verdict
	Detail, Advice string
	Evidence       []Evidence
}

// Evidence is the first place at which one call shows a mistake.
type Evidence struct {
	Call, Run int
	// Attempts are places in the call's Attempts.
	Attempts []int
}

// Result is the judgement of a client.
type Result struct {
	// Findings has the failures first.
	Findings []Finding
	// Tested has the rules that the client had a chance to break, and Untested the others.
	Tested, Untested []Rule
}

// Failed reports whether any finding is a failure.
func (r Result) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Verdict == Fail })
}

// Client judges all the calls of one client. Its time grows with the square of a call's attempts,
// so cut a long record and mark it Incomplete.
func Client(calls []Call, options Options) Result {
	j := &judgement{Options: options, tested: map[Rule]bool{}}
	j.learnHabits(calls)
	j.checkResends(calls)
	j.checkSharedKeys(calls)
	for _, c := range calls {
		j.checkBodies(c)
		j.checkReactions(c)
		j.checkHammering(c)
		j.checkEnding(c)
	}
	j.checkBackoff(calls)
	j.checkJitter(calls)

	result := Result{Findings: j.findings, Tested: []Rule{}, Untested: []Rule{}}
	verdicts, rules := []Verdict{Fail, Warn, Inconclusive}, Rules()
	slices.SortStableFunc(result.Findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(verdicts, a.Verdict)-slices.Index(verdicts, b.Verdict), slices.Index(rules, a.Rule)-slices.Index(rules, b.Rule))
	})
	for _, rule := range rules {
		if j.tested[rule] {
			result.Tested = append(result.Tested, rule)
		} else {
			result.Untested = append(result.Untested, rule)
		}
	}
	return result
}

type judgement struct {
	Options
	findings []Finding
	tested   map[Rule]bool

	// hedges means that the client was seen to begin an attempt while another was running.
	hedges bool
	// hedgeAfter is the shortest time after which it did so.
	hedgeAfter time.Duration
	// timeout is the shortest time after which it was seen to hang up and try again, or 0.
	timeout time.Duration
}

// find adds a call to the evidence of a finding.
func (j *judgement) find(f Finding, c Call, attempts ...sent) {
	i := slices.IndexFunc(j.findings, func(known Finding) bool { return known.Detail == f.Detail })
	if i < 0 {
		i, j.findings = len(j.findings), append(j.findings, f)
	}
	known := j.findings[i].Evidence
	if n := len(known); n > 0 && known[n-1].Call == c.ID && known[n-1].Run == c.Run {
		return
	}
	evidence := Evidence{Call: c.ID, Run: c.Run}
	for _, a := range attempts {
		evidence.Attempts = append(evidence.Attempts, a.place)
	}
	j.findings[i].Evidence = append(j.findings[i].Evidence, evidence)
}

func finding(rule Rule, verdict Verdict, detail, advice string) Finding {
	return Finding{Rule: rule, Verdict: verdict, Detail: detail, Advice: advice}
}
