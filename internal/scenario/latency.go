package scenario

import (
	"cmp"
	"errors"
	"reflect"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/timing"
)

// readLatency replaces an inherited distribution whole: half of one means nothing.
func readLatency(v value, into reflect.Value) (err error) {
	var l lane.Latency
	if v.isMap() {
		l, err = readPercentiles(v)
	} else {
		err = orWord("none", 0, duration(0, "120ms"))(v, reflect.ValueOf(&l.P50).Elem())
		l.P99 = l.P50
	}
	into.Set(reflect.ValueOf(l))
	return err
}

func readPercentiles(v value) (lane.Latency, error) {
	var given []timing.Percentile
	for _, key := range v.keys() {
		percent, ok := timing.ParsePercent(key)
		if !ok {
			return lane.Latency{}, v.child(key).refuse("unknown key", "Name a percentile from p0 to p100, such as p50 or p99.9.")
		}
		p, least := timing.Percentile{Percent: percent}, time.Microsecond
		if percent == 0 {
			least = 0
		}
		if err := duration(least, "120ms")(v.child(key), reflect.ValueOf(&p.Duration).Elem()); err != nil {
			return lane.Latency{}, err
		}
		given = append(given, p)
	}
	if len(given) < 2 {
		return lane.Latency{}, cmp.Or(v.require("p50", "120ms"), v.require("p99", "1.8s"))
	}
	l, err := timing.NewLatency(given)
	if disorder, ok := errors.AsType[timing.OrderError](err); ok {
		higher := disorder.Higher.Key()
		return l, v.child(higher).refuse(err.Error(), "Make "+higher+" at least "+disorder.Lower.Key()+".")
	} else if err != nil {
		return l, v.refuse(err.Error(), "Leave some out.")
	}
	return l, nil
}
