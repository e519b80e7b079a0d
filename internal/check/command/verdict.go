package command

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/check"
	"github.com/retrylab/retrylab/internal/check/judge"
)

// baselineRun is the judge's number for the run with no fault. Those of the probes follow it.
const baselineRun = 0

// judge shows all the runs of a call to the judge at once, since some rules compare them.
func (c *call) judge() judge.Result {
	first := c.operations[0]
	var calls []judge.Call
	for i, q := range c.operations {
		calls = append(calls, judge.Call{ID: 1 + i, Run: baselineRun, Method: q.route.Method, Path: q.url, Attempts: []judge.Attempt{q.Attempt}, Incomplete: true})
	}
	for i, r := range c.runs {
		if record := r.record(); len(record) > 0 && !r.coincides() {
			method := first.route.Method
			if r.sorter.movedPut() {
				method = http.MethodPost
			}
			calls = append(calls, judge.Call{Run: 1 + i, Method: method, Path: first.url, Attempts: record, Incomplete: r.incomplete() || r.unclear() != ""})
		}
	}
	return judge.Client(calls, judge.Options{StatusConfirms: true, Noise: c.noise()})
}

// noise allows for the three threads that must wake during a wait: the client's twice, and ours.
func (c *call) noise() time.Duration {
	var stalls []time.Duration
	for _, r := range c.runs {
		if r.probe.name == outage {
			stalls = append(stalls, r.stall)
		}
	}
	if slices.Sort(stalls); len(stalls) == 0 {
		return 0
	}
	return 3 * stalls[len(stalls)/2]
}

// unclear says why the record of a run may not be the whole truth about the call.
func (r *run) unclear() string {
	attempts := r.attempts()
	switch {
	case len(attempts) == 0 && r.cutAt > 0:
		return "The time was up before the call could be judged. Raise --max-wait."
	case r.cameLate() && !attempts[len(attempts)-1].Confirms():
		return "The call came only " + brief(r.cutAt-r.sorter.attempts[0].Began) + " before the time was up. Raise --max-wait."
	case len(attempts) == 0:
		return "The call was not made in this run. Each run must make it anew: {{unique}} in an argument is new for each, and --listen makes them run in turn."
	case r.coincides(), r.surplus() && len(r.sorter.signs) < 3 && len(r.call.operations) > 1:
		return "The program sends this request more than once with no fault too, so a retry cannot be told from the next call. Have it send the request once."
	case r.surplus() && r.probe.name != badRequest: // a request that was refused may be corrected
		return "Another request to the same path followed, with other content and no key in common. It may or may not be a retry."
	case r.sorter.strayed && r.probe.name != badRequest:
		return "The same body then went to another path, which may or may not be a retry. If it is none, name the call with --match."
	default:
		return ""
	}
}

func (c *Check) results(target *call, judged judge.Result) (results []Result) {
	if found := findingsOf(judged, func(run int) bool { return run == baselineRun }); len(found) > 0 {
		results = append(results, Result{Name: "no-fault", Title: "nothing", Behavior: "It sent several requests.", Findings: found, Attempts: describeAll(target.operations)})
	}
	for _, p := range probes() {
		result := Result{Name: p.name, Title: p.title, Verdict: check.Skipped, Behavior: c.whyNotRun(p, target)}
		if r := target.runOf(p.name); r != nil {
			result.Findings = findingsOf(judged, func(run int) bool { return run != baselineRun && target.runs[run-1].probe.name == p.name })
			result.Verdict, result.Behavior = r.behavior()
			result.Attempts = describe(r.record())
		}
		results = append(results, result)
	}
	for i := range results {
		results[i].conclude(target.name)
	}
	return results
}

func findingsOf(judged judge.Result, inRun func(run int) bool) (found []Finding) {
	for _, f := range judged.Findings {
		if slices.ContainsFunc(f.Evidence, func(e judge.Evidence) bool { return inRun(e.Run) }) {
			found = append(found, Finding{f.Rule, f.Verdict, f.Detail, f.Advice, f.Rule.Lesson()})
		}
	}
	return found
}

// behavior gives the verdict of a run in which the judge found nothing, and says what the client did.
func (r *run) behavior() (check.Verdict, string) {
	if why := r.unclear(); why != "" {
		return check.Inconclusive, why
	}
	attempts := r.attempts()
	decided := !r.incomplete() || attempts[len(attempts)-1].Confirms() || r.probe.lasts || r.probe.holds
	if r.probe.name == retryAfter && !decided {
		decided = r.late || r.cutAt-attempts[0].Ended >= askedWait // it has not come back early
	}
	if !decided {
		return check.Inconclusive, r.story() + " Raise --max-wait to see the end."
	}
	return check.Pass, r.story()
}

// conclude lets the gravest finding decide.
func (r *Result) conclude(call string) {
	sentences := []string{r.Behavior}
	for _, f := range r.Findings {
		sentences = append(sentences, string(f.Rule)+": "+f.Detail, f.Advice)
		if v := check.Verdict(f.Verdict); v.Outweighs(r.Verdict) {
			r.Verdict = v
		}
	}
	r.Call, r.Detail = call, strings.Join(sentences, " ")
}
