package server

import (
	"context"
	"time"

	"github.com/retrylab/retrylab/internal/report"
)

// RecordQueued adds the time since a request began to wait for a worker to its round's workload.
func (r *Request) RecordQueued(since time.Time) { r.record(report.Queued, since, time.Now()) }

// RecordWork adds the time since a request got a worker. ctx is the one that it worked under.
func (r *Request) RecordWork(ctx context.Context, since time.Time) {
	now := time.Now()
	r.Tally.Busy(since.Sub(r.Claims.Start), now.Sub(r.Claims.Start), time.Duration(r.Claims.End))
	switch left := r.leftAt.Load(); {
	case left == nil && ctx.Err() == nil:
		r.record(report.Useful, since, now)
	case left == nil:
		r.record(report.Abandoned, since, now)
	case left.Before(since):
		r.record(report.Wasted, since, now)
	default:
		r.record(report.Abandoned, since, *left)
		r.record(report.Wasted, *left, now)
	}
}

func (r *Request) record(activity report.Activity, from, to time.Time) {
	if start := r.Claims.Start; !start.IsZero() {
		r.Tally.Spent(activity, from.Sub(start), to.Sub(start))
	}
}
