package scenario

import (
	"errors"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/timing"
)

// readLatency replaces an inherited distribution whole: half of one means nothing.
func readLatency(v value) lane.Latency {
	if !v.isMap() {
		fixed := lane.Duration(v.durationOrNone(0, "120ms"))
		return lane.Latency{P50: fixed, P99: fixed}
	}
	var given []timing.Percentile
	for _, key := range v.keys() {
		percent, ok := timing.ParsePercent(key)
		if !ok {
			v.child(key).refuse("unknown key", "Name a percentile from p0 to p100, such as p50 or p99.9.")
			break
		}
		least := time.Microsecond
		if percent == 0 {
			least = 0
		}
		given = append(given, timing.Percentile{Percent: percent, Duration: timing.Duration(v.child(key).duration(least, "120ms"))})
	}
	if len(given) < 2 {
		v.require("p50", "120ms")
		v.require("p99", "1.8s")
	}
	if v.err != nil {
		return lane.Latency{}
	}
	l, err := timing.NewLatency(given)
	if disorder, ok := errors.AsType[timing.OrderError](err); ok {
		higher := disorder.Higher.Key()
		v.child(higher).refuse(err.Error(), "Make "+higher+" at least "+disorder.Lower.Key()+".")
	} else if err != nil {
		v.refuse(err.Error(), "Leave some out.")
	}
	return l
}
