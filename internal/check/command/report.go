package command

import (
	"slices"

	"github.com/retrylab/retrylab/internal/check"
	"github.com/retrylab/retrylab/internal/check/judge"
)

// Report is the outcome of a whole check. It holds nothing that was sent but methods and masked paths.
type Report struct {
	Passed bool     `json:"passed"`
	Probes []Result `json:"probes"`
	Calls  []Call   `json:"calls"`
	// Notes name the calls that were not probed.
	Notes []string `json:"notes"`

	criteria check.Criteria
}

// Result is what one probe of one call found.
type Result struct {
	Name    string        `json:"name"`
	Title   string        `json:"title"`
	Call    string        `json:"call"`
	Verdict check.Verdict `json:"verdict"`
	// Detail is Behavior, and then each finding.
	Detail   string    `json:"detail"`
	Behavior string    `json:"-"`
	Findings []Finding `json:"findings"`
	Attempts []Attempt `json:"attempts"`
}

// Finding is a rule that the client broke.
type Finding struct {
	Rule    judge.Rule    `json:"rule"`
	Verdict judge.Verdict `json:"verdict"`
	Detail  string        `json:"detail"`
	Advice  string        `json:"advice"`
	Lesson  string        `json:"lesson"`
}

// Attempt is one request of a probed call. Keys and bodies are lettered in the order of their first use.
type Attempt struct {
	// Began counts from the first attempt.
	Began   float64 `json:"began_ms"`
	Took    float64 `json:"took_ms"`
	Lookup  bool    `json:"lookup,omitzero"`
	Key     string  `json:"key,omitempty"`
	Body    string  `json:"body,omitempty"`
	Outcome string  `json:"outcome"`
}

// Call is what was measured of one call. A field is nil where it could not be.
type Call struct {
	Call string `json:"call"`
	// Attempts were made in the outage. AttemptsSeen is set too if it was still retrying at the end.
	Attempts     *int `json:"attempts"`
	AttemptsSeen int  `json:"attempts_seen"`
	// Waits has the range of each wait of the outage, over its runs.
	Waits  []Range `json:"waits_ms"`
	Jitter *bool   `json:"jitter"`
	// Timeout is when it gave up on silence, and BodyTimeout on a slow body.
	Timeout     *float64 `json:"timeout_ms"`
	BodyTimeout *float64 `json:"body_timeout_ms"`
	HedgeAfter  *float64 `json:"hedge_after_ms"`
	// RetriesOn names failures as a lane's retry-on does.
	RetriesOn        []string `json:"retries_on"`
	HonorsRetryAfter *bool    `json:"honors_retry_after"`
	SendsKey         bool     `json:"sends_key"`
	KeepsKey         *bool    `json:"keeps_key"`
	// Lane is the nearest policy, as an item of a scenario's lanes.
	Lane string `json:"lane"`

	// Summary has the same in words.
	Summary []Fact `json:"-"`
}

// Range is the shortest and the longest of some times, in milliseconds.
type Range struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

// Fact is one line of a call's summary.
type Fact struct{ Label, Text string }

// Count returns the number of probes with the verdict v.
func (r *Report) Count(v check.Verdict) int {
	return len(slices.DeleteFunc(slices.Clone(r.Probes), func(p Result) bool { return p.Verdict != v }))
}

// ProbesOf returns the results of one call.
func (r *Report) ProbesOf(c Call) []Result {
	return slices.DeleteFunc(slices.Clone(r.Probes), func(p Result) bool { return p.Call != c.Call })
}

// Failed tells a check that failed from one that only could not be judged.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Probes, func(p Result) bool { return r.criteria.Fails(p.Name, p.Verdict) })
}

func (c *Check) report(calls []*call, notes []string) *Report {
	report := &Report{criteria: c.Criteria, Notes: notes}
	for i, target := range calls {
		judged := target.judge()
		report.Probes = append(report.Probes, c.results(target, judged)...)
		measured := measure(target, judged)
		measured.Lane = laneOf(target, measured, laneName(i, len(calls)))
		report.Calls = append(report.Calls, measured)
	}
	report.Passed = !report.Failed() && report.Count(check.Inconclusive) == 0
	return report
}
