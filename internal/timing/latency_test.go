package timing_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/timing"
)

const ms = timing.Duration(time.Millisecond)

func TestTwoPercentilesStayLogNormal(t *testing.T) {
	l, _ := timing.NewLatency([]timing.Percentile{{Percent: 99, Duration: 1800 * ms}, {Percent: 50, Duration: 120 * ms}})
	if text, _ := json.Marshal(l); l != (timing.Latency{P50: 120 * ms, P99: 1800 * ms}) || string(text) != `{"p50":"120ms","p99":"1.8s"}` {
		t.Errorf("got %s", text)
	}
	sigma := math.Log(15) / 2.3263479
	if got, want := l.Mean().Seconds(), 0.12*math.Exp(sigma*sigma/2); math.Abs(got/want-1) > 1e-4 {
		t.Errorf("the mean is %v, want %v", got, want)
	}
}

func TestAnyPercentilesAreMetInOrderAndSurviveAToken(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		percents := rapid.SliceOfNDistinct(rapid.IntRange(0, 1000), 2, timing.MaxPercentiles, rapid.ID).Draw(t, "tenths")
		slices.Sort(percents)
		var given []timing.Percentile
		var d timing.Duration
		for i, tenths := range percents {
			d += timing.Duration(rapid.IntRange(max(1-i, 0), 500).Draw(t, "step")) * ms
			given = append(given, timing.Percentile{Percent: float64(tenths) / 10, Duration: d})
		}
		l, err := timing.NewLatency(given)
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range given {
			if got := l.Quantile(p.Percent / 100); (got - time.Duration(p.Duration)).Abs() > time.Microsecond {
				t.Fatalf("%s of %s is %s", p.Key(), l, got)
			}
		}
		for q := 0.0; q < 0.99; q += 0.01 {
			if low, high := l.Quantile(q), l.Quantile(q+0.01); low < 0 || high < low-1 {
				t.Fatalf("%s falls from %s to %s after %v", l, low, high, q)
			}
		}
		var back timing.Latency
		if text, _ := json.Marshal(l); json.Unmarshal(text, &back) != nil || back != l {
			t.Fatalf("%s came back as %s", text, back)
		}
	})
}

func FuzzParsePercent(f *testing.F) {
	for _, key := range []string{"p50", "p99.9", "p0", "p100", "p999", "p050", "p99.90", "pNaN"} {
		f.Add(key)
	}
	f.Fuzz(func(t *testing.T, key string) {
		percent, ok := timing.ParsePercent(key)
		if ok && (percent < 0 || percent > 100 || timing.Percentile{Percent: percent}.Key() != key) {
			t.Errorf("%q is read as %v", key, percent)
		}
	})
}
