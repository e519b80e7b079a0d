package server

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/timing"
	"github.com/retrylab/retrylab/internal/tracing"
)

// Cause is why a request was canceled, if not by one of the service's own timeouts.
// Its text is a span's cancel.cause.
type Cause string

const (
	CallerLeft        Cause = "caller-left"
	InheritedDeadline Cause = "inherited-deadline"
	Sealed            Cause = "sealed"
	Crashed           Cause = "crash"
)

func (c Cause) Error() string { return string(c) }

// Request is the state of one request, which the middlewares fill in and the handler reads.
type Request struct {
	HTTP   *http.Request // its context ends when the caller hangs up
	Body   []byte        // nil unless it was read whole
	Claims *lane.Claims
	Path   shop.Path
	Tally  *tally.Recorder
	// CrashAt is set if a crash fault was drawn. The handler calls Crash on reaching that point.
	CrashAt fault.Point
	crash   func(*Request)

	post       bool
	guest      *lane.Guest // nil unless the caller is one
	round      *round
	span       trace.Span
	faults     fault.Plan
	timeout    time.Duration // the caller's Request-Timeout-Ms
	hasTimeout bool

	// work ends when the request is to be given up, which a hang-up alone need not mean.
	work   context.Context
	cancel context.CancelCauseFunc

	dequeued   time.Time // when it last stopped waiting for its turn
	leftAt     atomic.Pointer[time.Time]
	reset      bool // a fault closed the connection, and not the caller
	unfinished bool
}

type requestKey struct{}

func requestOf(r *http.Request) *Request { return r.Context().Value(requestKey{}).(*Request) }

// Crash ends the process. It is only for a request whose CrashAt is set.
func (r *Request) Crash() { r.crash(r) }

func (r *Request) endedBy(cause Cause) bool { return errors.Is(context.Cause(r.work), cause) }

// countIfUnfinished is for a request that has ended without success.
func (r *Request) countIfUnfinished() {
	if r.unfinished = r.endedBy(Sealed); r.unfinished {
		r.Tally.Unfinished(r.Path)
	}
}

// Queued is Step for a wait before the work, in a queue or a delay. That time does not count as
// wasted work, and DrainWork cuts it off.
func (r *Request) Queued(ctx context.Context, name string, wait func() error) error {
	defer func() { r.dequeued = time.Now() }()
	if r.outlivesCaller() { // any other ends when its caller leaves
		defer context.AfterFunc(r.round.barrier.dropping, func() { r.cancel(Sealed) })()
	}
	return Step(ctx, name, wait)
}

// Work spends the time that a lane's `work` setting draws for the request.
func (r *Request) Work(ctx context.Context, work lane.Latency) error {
	if work.P50 == 0 {
		return nil
	}
	d := work.Quantile(r.Claims.Seed.Draw(r.Path, lane.ForWork))
	for _, f := range r.faults.Work {
		faultHost{r}.Fired(f.Index)
		d = f.Action.(fault.InWork).Stretch(d)
	}
	return Step(ctx, tracing.Work, func() error { return timing.Sleep(ctx, d) })
}

// PruneAt is when what the request stores may be removed: never, for an ordinary tenant.
func (r *Request) PruneAt() time.Time {
	if r.Claims.Ordinary() {
		return time.Time{}
	}
	return r.Claims.Expires
}

// Step runs a wait under a span of its own.
func Step(ctx context.Context, name string, wait func() error) error {
	_, span := tracing.Child(ctx, name)
	defer span.End()
	err := wait()
	noteCause(span, err)
	return err
}

func noteCause(span trace.Span, err error) {
	if cause, ok := errors.AsType[Cause](err); ok {
		span.SetAttributes(tracing.CancelCause.String(string(cause)))
	}
}

// GivenUp reports whether err is the end of a request's context, and makes the answer if so.
// The caller is still there to read that answer only if a deadline ended the context.
func GivenUp(err error) (shop.Answer, bool) {
	if cause, ok := errors.AsType[Cause](err); ok {
		return shop.Timeout.Problem("given up: " + string(cause)).Answer(), true
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return shop.Timeout.Problem("the service's deadline passed").Answer(), true
	}
	return shop.Answer{}, false
}
