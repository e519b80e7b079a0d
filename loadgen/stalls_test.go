package loadgen

import (
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/stall"
	"github.com/retrylab/retrylab/internal/scenario"
)

// laneWithTimeouts has fired each of its faults, and its client's server timeout in the given seconds.
func laneWithTimeouts(t *testing.T, settings string, seconds ...int) *report.Lane {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte("load: {rate: 1, duration: 1s}\nlanes: [{name: a, "+settings+"}]"), scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	l := &report.Lane{Settings: s.Lanes[0].Settings}
	for _, f := range l.Settings.Faults {
		l.Faults = append(l.Faults, report.Fired{Kind: f.Kind, At: f.At, Fired: 1})
	}
	for _, second := range seconds {
		l.Timeouts.Client.Server++
		l.TimeoutsByClock.Client.Phase++
		l.Timeline = append(l.Timeline, report.Second{Second: second, Timeouts: 1})
	}
	return l
}

// stalledFor is a stall that ends 10.5 s into a round that began at the zero time.
func stalledFor(what string, length time.Duration) []namedStall {
	return nameStalls(what+" stalled for %s", []stall.Stall{{End: time.Time{}.Add(10500 * time.Millisecond), Length: length}})
}

func TestAStallSpoilsALaneOnlyIfItCouldHaveCausedATimeout(t *testing.T) {
	const (
		ms     = time.Millisecond
		limit  = "client: {timeouts: {server: 1s}}"
		lossy  = limit + ", faults: [{at: orders, kind: drop-response, probability: 0.3}]"
		busy   = "faults: [{at: orders, kind: status, status: 503}], gateway: {attempts: 10, backoff: {kind: "
		caused = "could have made a 1s timeout fire"
	)
	for name, c := range map[string]struct {
		settings string
		timeouts []int
		stall    time.Duration
		reason   string
	}{
		"as long as the limit":            {lossy, []int{10}, 1000 * ms, caused},
		"short beside the limit":          {lossy, []int{10}, 700 * ms, ""},
		"with no timeout at all":          {lossy, nil, 2000 * ms, ""},
		"with timeouts only before it":    {lossy, []int{8}, 1000 * ms, ""},
		"with timeouts in its backlog":    {lossy, []int{12}, 1000 * ms, caused},
		"with timeouts only long after":   {lossy, []int{13}, 1000 * ms, ""},
		"where work leaves little slack":  {lossy + ", orders: {work: 800ms}", []int{10}, 200 * ms, caused},
		"where a delay leaves little":     {limit + ", faults: [{at: orders, kind: delay, for: 900ms}]", []int{10}, 100 * ms, caused},
		"where the work never fits":       {limit + ", orders: {work: 3s}", []int{10}, 200 * ms, ""},
		"unseen, in a lane with no fault": {limit, []int{3}, 0, "too slow"},
		"unseen, under instant retries":   {limit + ", " + busy + "none}}", []int{3}, 0, "too slow"},
		"unseen, under slow retries":      {limit + ", " + busy + "constant}}", []int{3}, 0, ""},
	} {
		got := slownessIn(laneWithTimeouts(t, c.settings, c.timeouts...), time.Time{}, stalledFor("orders", c.stall), nil)
		if (got == "") != (c.reason == "") || !strings.Contains(got, c.reason) {
			t.Errorf("a stall %s: got %q, want %q", name, got, c.reason)
		}
	}
}

func TestAStallSpoilsALaneWhoseHedgesItCouldHaveCaused(t *testing.T) {
	l := laneWithTimeouts(t, "client: {attempts: 2, hedge: {after: 300ms}}")
	for hedges, want := range []string{"", "orders stalled for 400ms, which could have made a 300ms hedge fire"} {
		l.Hedges = hedges
		if got := slownessIn(l, time.Time{}, stalledFor("orders", 400*time.Millisecond), nil); got != want {
			t.Errorf("with %d hedges: got %q", hedges, got)
		}
	}
}

func TestShortStallsAddUpUnlessTheyAreOnePause(t *testing.T) {
	const length = 300 * time.Millisecond
	for apart, spoiled := range map[time.Duration]bool{0: false, length: true, time.Second: false} {
		var all []namedStall
		for i, what := range []string{"the gateway", "orders", "a write"} {
			one := stalledFor(what, length)[0]
			one.End = one.End.Add(-time.Duration(i) * apart)
			all = append(all, one)
		}
		l := laneWithTimeouts(t, "client: {timeouts: {server: 1s}}, faults: [{at: orders, kind: drop-response, probability: 0.3}]", 10)
		if got := slownessIn(l, time.Time{}, all, nil); strings.Contains(got, "added up to 900ms") != spoiled || (got != "") != spoiled {
			t.Errorf("three stalls, %v apart: got %q", apart, got)
		}
	}
}

func TestAStallIsWeighedAgainstTheLimitsOfInnerHops(t *testing.T) {
	l := laneWithTimeouts(t, "gateway: {timeouts: {server: 200ms}}, faults: [{at: orders, kind: drop-response}]")
	l.Timeouts.Gateway.Server, l.TimeoutsByClock.Gateway.Phase = 1, 1
	if got := slownessIn(l, time.Time{}, stalledFor("orders", 200*time.Millisecond), nil); !strings.Contains(got, "a 200ms timeout") {
		t.Errorf("got %q", got)
	}
}

func TestARuleOnLatencyThatAStallMayHaveBrokenIsNotTheLanesFailure(t *testing.T) {
	for _, c := range []struct {
		rule    report.Expectation
		slowest float64
		spoiled bool
	}{
		{report.Expectation{Rule: "latency_ms.p99 < 100"}, 820, true},
		{report.Expectation{Rule: "latency_ms.p99 < 100"}, 5000, false},
		{report.Expectation{Rule: "latency_ms.p99 < 1000", Passed: true}, 820, false},
		{report.Expectation{Rule: "duplicates == 0"}, 820, false},
	} {
		l := laneWithTimeouts(t, "client: {attempts: 1}")
		l.Expect, l.LatencyMs.Max = []report.Expectation{c.rule}, c.slowest
		if got := slownessIn(l, time.Time{}, stalledFor("orders", 800*time.Millisecond), nil); (got != "") != c.spoiled {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestTheCauseOfAStallIsNamedBeforeItsEffects(t *testing.T) {
	for effect, want := range map[time.Duration]string{1100 * time.Millisecond: "cause", 2 * time.Second: "effect"} {
		got, _ := worst(append(stalledFor("cause", time.Second), stalledFor("effect", effect)...), func(namedStall) bool { return true })
		if !strings.HasPrefix(got.String(), want) {
			t.Errorf("beside an effect of %v: %s", effect, got)
		}
	}
}
