package server

import (
	"time"

	"github.com/retrylab/retrylab/internal/report"
)

// RecordQueued adds the time since a request began to wait for a worker to its round's workload.
func (r *Request) RecordQueued(since time.Time) { r.record(report.Queued, since, time.Now()) }

// RecordWork adds the time since a request got a worker: useful until its caller left, and then wasted.
func (r *Request) RecordWork(since time.Time) {
	now := time.Now()
	r.Tally.Busy(since.Sub(r.Claims.Start), now.Sub(r.Claims.Start), time.Duration(r.Claims.End))
	if left := r.leftAt.Load(); left == nil {
		r.record(report.Useful, since, now)
	} else if left.Before(since) {
		r.record(report.Wasted, since, now)
	} else {
		r.record(report.Useful, since, *left)
		r.record(report.Wasted, *left, now)
	}
}

func (r *Request) record(activity report.Activity, from, to time.Time) {
	if start := r.Claims.Start; !start.IsZero() {
		r.Tally.Spent(activity, from.Sub(start), to.Sub(start))
	}
}
