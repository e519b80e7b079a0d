package scenario_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
)

func played() *report.Report {
	a := report.Lane{Name: "a", Intents: 10, Attempts: 14, Orders: 12, Duplicates: 2, Settings: lane.Defaults()}
	a.Timeouts.Client.PoolWait, a.LatencyMs.Max, a.Matrix.Unknown.None = 3, 1.23456, 1
	a.Belief.Unknown = 10
	a.Settings.Faults = []lane.Fault{lane.NewFault("orders", "reset")}
	a.Faults = []report.Fired{{Kind: "reset", At: "orders", Fired: 4}}
	a.Timeline = []report.Second{{Second: 0, Attempts: 9}, {Second: 1, Attempts: 4}, {Second: 2, Attempts: 1}}
	return &report.Report{Seed: 5, Warnings: []string{}, Lanes: []report.Lane{a, {Name: "b-2", Orders: 10}}}
}

func laneRule(text string) string { return inLane(fmt.Sprintf("expect: [%q]", text)) }

func roundRule(text string) string {
	return load + fmt.Sprintf("lanes: [{name: a}, {name: b-2}]\nexpect: [%q]", text)
}

func TestALanesRuleReadsTheReportByItsJSONNames(t *testing.T) {
	for _, want := range []report.Expectation{
		{Rule: "duplicates > 0", Passed: true, Saw: "duplicates = 2"},
		{Rule: "duplicates == 0", Saw: "duplicates = 2"},
		{Rule: "1.3 < attempts / intents < 1.5", Passed: true, Saw: "attempts = 14, intents = 10"},
		{Rule: "abs(timeouts.client.pool_wait - 4) <= 1", Passed: true, Saw: "timeouts.client.pool_wait = 3"},
		{Rule: "latency_ms.max < 1 || matrix.unknown.none == 1", Passed: true, Saw: "latency_ms.max = 1.235, matrix.unknown.none = 1"},
		{Rule: `faults[0].kind in ["reset", "drip"]`, Passed: true, Saw: `faults[0].kind = "reset"`},
		{Rule: "sum(timeline[1:], .attempts) == 5", Passed: true, Saw: "sum(timeline[1:], .attempts) = 5"},
		{Rule: "max(map(timeline, .attempts)) < 9", Saw: "max(map(timeline, .attempts)) = 9"},
		{Rule: "sum(filter(timeline, .second > 0), .attempts) == 5", Passed: true, Saw: "sum(filter(timeline, .second > 0), .attempts) = 5"},
		{Rule: "all(timeline, .attempts < intents)", Passed: true, Saw: "all(timeline, .attempts < intents) = true"},
		{Rule: "last(timeline).attempts == timeline[-1].attempts", Passed: true, Saw: "last(timeline).attempts = 1, timeline[-1].attempts = 1"},
		{Rule: `settings.client.deadline == "6s"`, Passed: true, Saw: `settings.client.deadline = "6s"`},
		{Rule: `settings.orders.workers == "unlimited"`, Passed: true, Saw: `settings.orders.workers = "unlimited"`},
		{Rule: "belief.confirmed == 0 || confirmed_latency_ms.p99 < 100", Passed: true, Saw: "belief.confirmed = 0"},
		{Rule: "attempts % intents == 4 && latency_ms.p50 == 0", Passed: true, Saw: "attempts = 14, intents = 10, latency_ms.p50 = 0"},
		{Rule: `all(settings.faults, .kind == "reset" && .status == 0)`, Passed: true, Saw: `all(settings.faults, .kind == "reset" && .status == 0) = true`},
		{Rule: "settings.client.budget == nil", Passed: true},
	} {
		r := played()
		same(t, mustParse(t, laneRule(want.Rule)).Judge(r), want.Passed)
		same(t, r.Lanes[0].Expect, []report.Expectation{want})
		same(t, append(r.Expect, r.Lanes[1].Expect...), []report.Expectation{})
	}
}

func TestATopLevelRuleComparesLanes(t *testing.T) {
	for _, want := range []report.Expectation{
		{Rule: `lanes.a.orders > lanes["b-2"].orders`, Passed: true, Saw: `lanes.a.orders = 12, lanes["b-2"].orders = 10`},
		{Rule: "len(warnings) == 0 && seed == 1", Saw: "len(warnings) = 0, seed = 5"},
	} {
		r := played()
		same(t, mustParse(t, roundRule(want.Rule)).Judge(r), want.Passed)
		same(t, r.Expect, []report.Expectation{want})
	}
}

func TestARuleThatCannotRunFails(t *testing.T) {
	for source, why := range map[string]string{
		laneRule("timeline[9].attempts == 0"):                            "could not run",
		laneRule("confirmed_latency_ms.p99 < 100"):                       "confirmed_latency_ms.p99 has no value",
		laneRule("confirmed_latency_ms.max != 7"):                        "has no value",
		roundRule(`lanes["b-2"].latency_ms.p50 == 0`):                    "has no value",
		laneRule("intents % lost == 0"):                                  "could not run",
		laneRule("settings.client.budget.tokens == 0"):                   "could not run",
		load + "lanes: [{name: z, expect: [lost == 0]}]":                 "no lane z",
		load + "lanes: [{name: z}]\nexpect:\n  - lanes['z'].lost == 0\n": "no lane z",
	} {
		r := played()
		passed := mustParse(t, source).Judge(r)
		if results := slices.Concat(r.Expect, r.Lanes[0].Expect); passed || len(results) != 1 || !strings.Contains(results[0].Saw, why) {
			t.Errorf("got %+v, want %q", results, why)
		}
	}
}

func TestARuleCannotFillTheMemory(t *testing.T) {
	r, doubled := played(), "map(timeline, name)"
	for range 35 {
		doubled = "map(" + doubled + ", #+#)"
	}
	if mustParse(t, laneRule("len("+doubled+") > 0")).Judge(r) || !strings.Contains(r.Lanes[0].Expect[0].Saw, "could not run") {
		t.Errorf("got %+v", r.Lanes[0].Expect)
	}
}

func TestEveryFigureIsWhatARuleReadsByItsName(t *testing.T) {
	r := played()
	l := &r.Lanes[0]
	for i, f := range report.Figures() {
		if f.Derive == nil && !strings.Contains(string(f.Name), "_ms.p") {
			l.Add(report.Counts{f.Name: 100 + i})
		}
	}
	l.Pending, l.Settings.Orders.Workers, l.WorkersBusy = 2*l.Unpaid, 4, 0.5
	for _, f := range report.Figures() {
		if text := fmt.Sprintf("%s == %v", f.Name, f.Of(l)); !mustParse(t, laneRule(text)).Judge(r) {
			t.Errorf("%+v", l.Expect)
		}
	}
}

func TestAScenarioNamesItsLargeFigures(t *testing.T) {
	same(t, mustParse(t, load+oneLane+"figures: [shed, latency_ms.p50]").Plan().Figures, []report.Name{"shed", "latency_ms.p50"})
	refused(t, load+oneLane+"figures: [orphan]", 3, "Did you mean orphans?")
	refused(t, load+oneLane+"figures: [lost, lost, lost, lost, lost]", 3, "more than 4")
}

func TestAWrongRuleIsRefusedBeforeTheRound(t *testing.T) {
	for text, part := range map[string]string{
		"duplicate > 0":                 "Did you mean duplicates?",
		"timeouts.client.poolwait > 0":  "Did you mean pool_wait?",
		"timeouts.client > 0":           "body_read, connect, pool_wait, server",
		"all(timeline, .atempts > 0)":   "Did you mean attempts?",
		"settings.faults[0].staus > 0":  "Did you mean status?",
		"timeline.attempts > 0":         "has no part",
		"duplicates":                    "true or false",
		"settings.orders.workers":       "true or false",
		`duplicates == "none"`:          "mismatched types",
		"duplicates = 0":                "duplicates == 0",
		"1 < 2":                         "names no field",
		"":                              "expect[0]",
		"lanes.a.lost == 0":             "top level",
		"total(timeline) > 0":           "unknown function total",
		strings.Repeat("lost + ", 100):  "longer than",
		"len(1..1000000000) > lost":     "ranges",
		`repeat(name, 1000000) == name`: "unknown function repeat",
		`name matches "(a*)*b"`:         "patterns",
		"let x = name + name; x == x":   "variables",
		"$env == nil":                   "unknown field",

		"all(timeline, all(timeline, .second > 0))":     "loop within a loop",
		"all(timeline, all([1], # > 0))":                "loop within a loop",
		"all(timeline, timeline == timeline)":           "not one value",
		"len(map(map(timeline, [#, #]), [#, #])) > 0":   "not one value",
		"all(timeline, .second in map(faults, .fired))": "loop within a loop",
		"all(timeline, max(first([timeline])) > 0)":     "not one value",
		"all(timeline, len(timeline ?? nil) > 0)":       "not one value",
		"all(timeline, len(filter(faults, true))>0)":    "loop within a loop",
	} {
		refused(t, laneRule(text), 4, "lanes[0].expect[0]", part)
	}
	refused(t, roundRule(`lanes["b2"].lost == 0`), 3, "Did you mean b-2?")
	refused(t, roundRule(`lanes[title].lost == 0`), 3, "by its name")
	refused(t, roundRule("lost == 0"), 3, `lanes["a"].lost`)
	refused(t, load+oneLane+`expect: [lanes["a"].lost == 0]`, 3, "single quotes")
	refused(t, load+oneLane+"expect:\n- !interrupted", 4, "single quotes")
}
