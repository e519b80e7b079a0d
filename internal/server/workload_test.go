package server

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
)

func TestWorkIsUsefulOnlyIfItEndsInTime(t *testing.T) {
	const s, never = time.Second, time.Hour
	// Each request works from 2 s to 5 s into the round.
	for name, c := range map[string]struct {
		left, deadline time.Duration
		want           [3]time.Duration // useful, abandoned, wasted
	}{
		"in time":                {never, never, [3]time.Duration{3 * s, 0, 0}},
		"the deadline passed":    {never, 4 * s, [3]time.Duration{0, 3 * s, 0}},
		"the caller left midway": {3 * s, never, [3]time.Duration{0, s, 2 * s}},
		"the caller left before": {s, never, [3]time.Duration{0, 0, 3 * s}},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			r := &Request{Claims: &lane.Claims{Start: start}, Tally: tally.NewRecorder(nil, tally.Tally{})}
			if c.left != never {
				r.leftAt.Store(new(start.Add(c.left)))
			}
			ctx, cancel := context.WithTimeout(t.Context(), c.deadline)
			defer cancel()
			time.Sleep(5 * s)
			r.RecordWork(ctx, start.Add(2*s))
			w := r.Tally.Tally().Workload
			if got := [3]time.Duration{w.Total(report.Useful), w.Total(report.Abandoned), w.Total(report.Wasted)}; got != c.want {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
			}
		})
	}
}
