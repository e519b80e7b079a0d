package observed

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/timing"
)

const maxBuckets = 2000

func readHistogram(lines []string, unit time.Duration) (found Latencies, err error) {
	h, err := parseHistogram(lines)
	if err != nil {
		return found, err
	}
	if unit, err = unitOf(h.name, unit); err != nil {
		return found, err
	}
	total, closed := h.counts[math.Inf(1)]
	switch {
	case unit == 0:
		return found, fmt.Errorf("%.80q does not say whether its bounds are seconds or milliseconds; %s", h.name, unitRemedy)
	case !closed:
		return found, errors.New(`the bucket le="+Inf" is missing, so the number of requests is not known; copy the whole histogram`)
	case total == 0 || math.IsInf(total, 0) || len(h.counts) == 1:
		return found, errors.New("the histogram has counted no request under any bound")
	case len(h.counts) > maxBuckets:
		return found, fmt.Errorf("the histogram has more than %d buckets", maxBuckets)
	}

	all, before := []timing.Percentile{{}}, 0.0
	for _, bound := range slices.Sorted(maps.Keys(h.counts)) {
		count := h.counts[bound]
		if count < before {
			return found, fmt.Errorf(`le="%v" counts %v, fewer than the %v before it; each bucket must include the lower ones`, bound, count, before)
		}
		d, inRange := durationOf(bound, unit)
		switch {
		case math.IsInf(bound, 1):
			found.Beyond, d = 1-before/total, min(2*found.Bound, timing.Longest)
		case !inRange:
			return found, fmt.Errorf(`le="%v" is more than %g hours; is the unit right?`, bound, timing.Longest.Hours())
		default:
			found.Bound = d
		}
		all, before = addBucket(all, percentileAt(count/total, d)), count
	}
	if found.Distribution, err = fit(all); err != nil {
		return found, err
	}
	found.addNotes(h.sum / total * float64(unit))
	return found, nil
}

// addBucket leaves out the empty buckets at either end. One in between becomes a step.
func addBucket(all []timing.Percentile, p timing.Percentile) []timing.Percentile {
	const step = 0.0001
	last := &all[len(all)-1]
	switch {
	case last.Percent == 100:
	case p.Percent > last.Percent:
		all = append(all, p)
	case p.Percent == 0 || p.Percent < last.Percent:
		last.Duration = p.Duration
	case p.Percent+2*step < 100:
		all = append(all, percentileAt((p.Percent+step)/100, time.Duration(p.Duration)))
	}
	return all
}

// addNotes takes the mean that the histogram's sum gives, in nanoseconds, or 0.
func (l *Latencies) addNotes(trueMean float64) {
	if l.Beyond > 0 {
		l.Notes = append(l.Notes, fmt.Sprintf("%.2g%% of the requests took longer than the histogram's last bound, %s. They are taken to last up to %s.",
			100*l.Beyond, l.Bound, 2*l.Bound))
	}
	if mean := l.Distribution.Mean(); trueMean > 0 && trueMean < float64(timing.Longest) && math.Abs(float64(mean)/trueMean-1) > 0.1 {
		l.Notes = append(l.Notes, fmt.Sprintf("The histogram's buckets are coarse: they give a mean of %s, and its sum gives %s. The workers' load is off by as much.",
			timing.Round(mean, 3), timing.Round(time.Duration(trueMean), 3)))
	}
}
