package history

import (
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// soFar picks the counts out of a round's figures.
func soFar(l report.Lane) report.Sample {
	s := report.Sample{Intents: l.Intents, Arrivals: l.Arrivals, Stops: l.Stops, Fired: l.FaultsFired()}
	for _, p := range phase.Phases() {
		*s.Timeouts.Of(p) = *l.Timeouts.Client.Of(p) + *l.Timeouts.Gateway.Of(p) + *l.Timeouts.Orders.Of(p)
	}
	return s
}

func counts(s *report.Sample) []*int {
	counts := []*int{&s.Intents, &s.Arrivals.Gateway, &s.Arrivals.Orders, &s.Arrivals.Payments, &s.Fired}
	for _, p := range phase.Phases() {
		counts = append(counts, s.Timeouts.Of(p))
	}
	for _, reason := range retry.Stops() {
		counts = append(counts, s.Stops.Of(reason))
	}
	return counts
}

// addGrowth adds to s what now has beyond seen, and brings seen up to it. A count that fell, because
// its service did not answer, adds nothing.
func addGrowth(s, seen *report.Sample, now report.Sample) {
	sums, before := counts(s), counts(seen)
	for i, count := range counts(&now) {
		growth := max(*count-*before[i], 0)
		*sums[i] += growth
		*before[i] += growth
	}
}
