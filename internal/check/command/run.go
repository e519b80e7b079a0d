package command

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/check/redact"
	"github.com/retrylab/retrylab/internal/proxy"
	"github.com/retrylab/retrylab/internal/timing"
)

const (
	maxRequests = 2000 // of one run
	maxAttempts = 100  // of one call; the judge's time grows with their square

	// quietTime is how long a caller that outlives the command must be silent to count as done.
	quietTime = 2 * time.Second
	// hedgeTime is how long an attempt must go on beside a later one to show that the later is a hedge.
	hedgeTime = 250 * time.Millisecond
	pollEvery = 5 * time.Millisecond
)

// run is one run of the program. With no call it meets no fault.
type run struct {
	call   *call
	probe  probe
	repeat bool // of the outage

	began time.Time
	// active ends when the time is up, or when stop is called.
	active context.Context
	stop   context.CancelFunc
	// failure is how the program ended, if it failed by itself.
	failure, stderr string
	// stall is the longest that the machine kept a sleeping thread waiting during the run.
	stall time.Duration

	mu       sync.Mutex
	requests []*request
	sorter   sorter
	secrets  redact.Secrets // only with no call
	// cutAt is when the run was ended before the client was done, or 0.
	cutAt    time.Duration
	timedOut bool // and not ended for too many requests
	// late means that the call was tried again after the run had been taken for done.
	late bool
}

// play fails only if ctx ends, or the program cannot be run at all.
func (c *Check) play(ctx context.Context, r *run) error {
	s := c.shared
	if s == nil {
		var err error
		if s, err = c.startServer(ctx); err != nil {
			return err
		}
		defer s.stop()
	}
	s.begin(ctx, r)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer r.stop()
	watching.Go(r.watchStalls)
	ending, err := c.Program(r.active, s.url)
	if err != nil {
		return err
	}
	if r.active.Err() == nil {
		r.failure = ending.Failure
	}
	s.finish(r, func() bool { return s == c.shared || ending.Lingers() })
	r.stderr = ending.Close()
	if r.cutAt > 0 && s == c.shared { // the service may still be retrying, which must not be laid to the next probe
		rest := &run{}
		s.begin(ctx, rest)
		s.finish(rest, func() bool { return true })
	}
	return ctx.Err()
}

func (r *run) watchStalls() {
	for before := time.Now(); timing.Sleep(r.active, pollEvery) == nil; before = time.Now() {
		r.stall = max(r.stall, time.Since(before)-pollEvery)
	}
}

// idle reports that no request is open. A caller that outlives the command, such as a service,
// must also have been silent for longer than it is likely to wait before a retry.
func (r *run) idle(outlives bool, commandEnded time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	var last time.Duration
	for _, q := range r.requests {
		if q.open {
			return false
		}
		last = max(last, q.Ended)
	}
	quiet := quietTime
	if attempts := r.sorter.attempts; len(attempts) > 0 {
		final := attempts[len(attempts)-1]
		if quiet += final.RetryAfter; final.Confirms() {
			quiet = 0
		} else if len(attempts) > 1 {
			quiet += 2 * (final.Began - attempts[len(attempts)-2].Ended)
		}
	} else if len(r.requests) == 0 {
		last = commandEnded
	}
	return !outlives || time.Since(r.began) >= last+quiet
}

// add records a request. n is its place among the attempts of the probed call, or -1 if it is none.
func (r *run) add(q *request, began time.Time, incoming *http.Request) (n int, first *request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q.Began, n = began.Sub(r.began), -1
	r.requests = append(r.requests, q)
	if r.call == nil {
		r.secrets.AddRequest(incoming.URL, incoming.Header)
	} else if r.sorter.add(r.call, q) {
		n, first = len(r.sorter.attempts)-1, r.sorter.attempts[0]
	}
	if len(r.requests) >= maxRequests || n >= maxAttempts {
		r.cutAt = time.Since(r.began)
		r.stop()
	}
	return n, first
}

func (r *run) complete(q *request, e *proxy.Exchange) {
	attempt := e.Attempt(r.began)
	r.mu.Lock()
	defer r.mu.Unlock()
	q.Attempt, q.answerBytes, q.upstreamError, q.open = attempt, e.Bytes, e.UpstreamError, false
	if r.call == nil {
		values, whole := e.BodyValues()
		r.secrets.Partial = r.secrets.Partial || !whole
		r.secrets.Add(values...)
	}
}

// awaitStart waits for the run's first request. Programs that all start at once take the
// processors from each other, which would show in their timeouts and waits.
func (r *run) awaitStart(ctx context.Context, limit time.Duration) {
	r.await(ctx, limit, func() bool { return len(r.requests) > 0 })
}

// awaitEnd holds a later attempt back while the first is open. A client that timed out has closed
// the first by then; one that hedges would close it as soon as the later one was answered.
func (r *run) awaitEnd(first *request) {
	r.await(r.active, hedgeTime, func() bool { return !first.open })
}

func (r *run) await(ctx context.Context, limit time.Duration, holds func() bool) {
	for until := time.Now().Add(limit); time.Now().Before(until); {
		r.mu.Lock()
		done := holds()
		r.mu.Unlock()
		if done || timing.Sleep(ctx, pollEvery) != nil {
			return
		}
	}
}

// record lists the attempts of a run that is over, and the lookups among them.
func (r *run) record() (record []judge.Attempt) {
	if r == nil {
		return nil
	}
	moved := r.sorter.movedPut()
	for _, q := range r.sorter.record {
		a := q.Attempt
		if moved && a.Key == "" {
			a.Key = q.fields["/"]
		}
		a.Lookup = !slices.Contains(r.sorter.attempts, q)
		// What the end of the run cut short is none of the client's doing.
		if r.cutAt > 0 && a.Ended >= r.cutAt && a.End != judge.Answered {
			if len(record) > 0 || !r.probe.holds || r.cameLate() {
				continue
			}
			a.End, a.Ended = judge.Waiting, r.cutAt
		}
		record = append(record, a)
	}
	// What an answer holds is not known. A client that sends no more after a lookup has found what it sought.
	if n := len(record); n > 0 && record[n-1].Lookup {
		record[n-1].Found = record[n-1].Confirms()
	}
	return record
}

func (r *run) attempts() []judge.Attempt {
	return slices.DeleteFunc(r.record(), func(a judge.Attempt) bool { return a.Lookup })
}

// cameLate reports a call that had less than half of the run's time before that was up.
func (r *run) cameLate() bool {
	return r.timedOut && len(r.sorter.attempts) > 0 && r.sorter.attempts[0].Began > r.cutAt/2
}

// incomplete reports that the client may have had more attempts to make.
func (r *run) incomplete() bool { return r.cutAt > 0 || r.late }
