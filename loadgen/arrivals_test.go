package loadgen

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
)

func TestArrivalsComeInOrderInsideTheRoundAndOnlyRepeatsShareABody(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		load := scenario.Load{
			Rate:     rapid.Float64Range(1, 200).Draw(t, "rate"),
			Duration: time.Duration(rapid.IntRange(1, 3000).Draw(t, "ms")) * time.Millisecond,
			Arrivals: rapid.SampledFrom([]scenario.Arrivals{scenario.Even, scenario.Poisson, scenario.Burst}).Draw(t, "arrivals"),
			Repeat:   rapid.SampledFrom([]float64{0, 0.5, 1}).Draw(t, "repeat"),
		}
		seed := lane.Seed(rapid.Uint64().Draw(t, "seed"))
		var last arrival
		seen := map[shop.Draft]bool{}
		for a := range arrivals(load, seed) {
			d := draft(load, seed, a)
			if a.number != last.number+1 || a.due < last.due || a.due > load.Duration || seen[d] != (a.purchase == last.purchase) {
				t.Fatalf("%+v after %+v", a, last)
			}
			last, seen[d] = a, true
		}
		if last.number != load.Intents() {
			t.Fatalf("%d arrivals, want %d", last.number, load.Intents())
		}
	})
}

func TestPoissonGapsAreExponential(t *testing.T) {
	var gaps []time.Duration
	var last time.Duration
	for a := range arrivals(scenario.Load{Rate: 100, Duration: 200 * time.Second, Arrivals: scenario.Poisson}, 1) {
		gaps, last = append(gaps, a.due-last), a.due
	}
	// With a mean of 10 ms, the median is 10 ln 2 and the 99th percentile 10 ln 100.
	if got := SpreadOf(gaps); got.P50 < 6.5 || got.P50 > 7.3 || got.P99 < 42 || got.P99 > 50 {
		t.Errorf("%+v", got)
	}
}

func TestFindingsFollowFromBeliefAndLedger(t *testing.T) {
	for _, c := range []struct {
		belief report.Belief
		orders int
		kept   bool
		want   []report.Finding
	}{
		{report.Confirmed, 0, false, []report.Finding{report.Lost}},
		{report.Confirmed, 1, true, nil},
		{report.Confirmed, 1, false, []report.Finding{report.Lost}},
		{report.Confirmed, 2, true, []report.Finding{report.Duplicate}},
		{report.Failed, 0, false, nil},
		{report.Failed, 1, false, []report.Finding{report.Orphan}},
		{report.Unknown, 0, false, nil},
		{report.Unknown, 3, false, []report.Finding{report.Duplicate, report.Orphan}},
	} {
		intent := Intent{Belief: c.belief, Orders: c.orders, inLedger: c.kept}
		if got := intent.Findings(); !slices.Equal(got, c.want) {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
