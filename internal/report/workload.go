package report

import (
	"slices"
	"time"
)

const (
	shortestPeriod = 100 * time.Millisecond
	maxPeriods     = 128
)

// Activity is what a request does at the order service.
type Activity int

const (
	// Queued is the wait for a worker.
	Queued Activity = iota
	// Useful is work that ended while its caller was still waiting.
	Useful
	// Abandoned is work that came to nothing, up to when its caller left or its deadline passed.
	Abandoned
	// Wasted is work for a caller who has left.
	Wasted
)

// Workload adds up the time that requests spent in each activity, period by period from the lane's
// start. A sum divided by the period's length is the mean number of requests in that activity.
type Workload struct {
	Period time.Duration               `json:"period_ns"`
	Spent  [][Wasted + 1]time.Duration `json:"spent_ns"`
}

// Add records one request's activity. The periods grow with the round, so that their number is bounded.
func (w *Workload) Add(activity Activity, from, to time.Duration) {
	if from = max(from, 0); to <= from {
		return
	}
	w.Period = max(w.Period, shortestPeriod)
	for to/maxPeriods >= w.Period {
		w.doublePeriod()
	}
	for from < to {
		i := int(from / w.Period)
		for len(w.Spent) <= i {
			w.Spent = append(w.Spent, [Wasted + 1]time.Duration{})
		}
		spent := min(to-from, w.Period-from%w.Period)
		w.Spent[i][activity] += spent
		from += spent
	}
}

func (w *Workload) doublePeriod() {
	merged := make([][Wasted + 1]time.Duration, (len(w.Spent)+1)/2)
	for i, period := range w.Spent {
		for activity, spent := range period {
			merged[i/2][activity] += spent
		}
	}
	w.Period, w.Spent = 2*w.Period, merged
}

// Total is the time that all requests spent in an activity.
func (w *Workload) Total(activity Activity) (total time.Duration) {
	for _, period := range w.Spent {
		total += period[activity]
	}
	return total
}

// Clone returns a copy that Add on w leaves alone.
func (w *Workload) Clone() Workload { return Workload{w.Period, slices.Clone(w.Spent)} }
