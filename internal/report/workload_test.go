package report

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestWorkloadKeepsEveryMomentInItsPeriodWithinABound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w Workload
		var stays [][2]time.Duration
		for range rapid.IntRange(1, 20).Draw(t, "requests") {
			from := time.Duration(rapid.Int64Range(0, int64(time.Hour)).Draw(t, "from"))
			to := from + time.Duration(rapid.Int64Range(1, int64(time.Minute)).Draw(t, "length"))
			w.Add(Wasted, from, to)
			stays = append(stays, [2]time.Duration{from, to})
		}
		if len(w.Spent) > maxPeriods || w.Total(Useful) != 0 {
			t.Fatalf("%d periods, and %s of useful work", len(w.Spent), w.Total(Useful))
		}
		var all time.Duration
		for _, stay := range stays {
			all += stay[1] - stay[0]
		}
		if w.Total(Wasted) != all {
			t.Fatalf("the total is %s, want %s", w.Total(Wasted), all)
		}
		for i, spent := range w.Spent {
			var want time.Duration
			for _, stay := range stays {
				want += max(min(stay[1], time.Duration(i+1)*w.Period)-max(stay[0], time.Duration(i)*w.Period), 0)
			}
			if spent[Wasted] != want {
				t.Fatalf("period %d has %s, want %s", i, spent[Wasted], want)
			}
		}
	})
}
