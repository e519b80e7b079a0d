package history

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/report"
)

func TestTheSecondsAddUpToTheRoundThoughAServiceFallsSilent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var truth report.Lane
		seen := report.Counts{}
		arrivals, timeouts := 0, 0
		steps := rapid.SliceOfN(rapid.IntRange(0, 100), 1, 20).Draw(t, "steps")
		for i, step := range steps {
			truth.Arrivals.Orders += step
			truth.Timeouts.Client.Server += step
			truth.Timeouts.Gateway.Server++
			peeked := truth
			if i < len(steps)-1 && rapid.Bool().Draw(t, "silent") {
				peeked.Arrivals.Orders, peeked.Timeouts.Gateway.Server = 0, 0
			}
			second := report.Counts{}
			addGrowth(second, seen, &peeked)
			if second["arrivals.orders"] < 0 || second["timeouts.gateway.server"] < 0 {
				t.Fatalf("a second has %+v", second)
			}
			arrivals += second["arrivals.orders"]
			timeouts += second["timeouts.client.server"] + second["timeouts.gateway.server"]
		}
		if arrivals != truth.Arrivals.Orders || timeouts != truth.Timeouts.Client.Server+len(steps) {
			t.Fatalf("%d arrivals and %d timeouts, of %+v", arrivals, timeouts, truth)
		}
	})
}

func TestTheHistoryIsBoundedAndStandsStillWhileNothingPlays(t *testing.T) {
	r := NewRecorder(3)
	for n := range 10 {
		r.current.Lanes["a"] = report.Sample{Counts: report.Counts{"intents": n}}
		_ = r.Tick(t.Context())
		_ = r.Tick(t.Context())
	}
	if h := r.History(); len(h) != 3 || h[0].Lanes["a"].Counts["intents"] != 7 || h[2].Lanes["a"].Counts["intents"] != 9 {
		t.Errorf("the history is %+v", h)
	}
}
