package server

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/semaphore"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/attr"
)

const (
	// writeLimit is the time that a caller has to take an answer.
	writeLimit = 30 * time.Second
	noTimeout  = time.Duration(-1)
)

// visit is one request's way through the door.
type visit struct {
	Request
	service  shop.Service
	gate     *gate
	frozen   *atomic.Bool
	crash    func(record func())
	onCancel lane.OnCancel
	handle   func(context.Context) shop.Answer
	post     bool
	guest    *lane.Guest // nil unless the caller is one
	refusal  *shop.Problem
	timeout  time.Duration // the caller's Request-Timeout-Ms
	room     *room
	entered  bool // it is counted in room
	pages    *semaphore.Weighted
	held     *semaphore.Weighted // where it has a place for its large body or its page

	// work ends when the request is to be given up, which a hang-up alone need not mean.
	work    context.Context
	cancel  context.CancelCauseFunc
	span    trace.Span
	leftAt  atomic.Pointer[time.Time]
	aborted bool
	sent    shop.Answer // zero unless a whole one was written
	// disconnected means that a fault closed the connection, and not the caller.
	disconnected bool
}

type visitKey struct{}

func withVisit(r *http.Request, v *visit) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), visitKey{}, v))
}

func visitOf(r *http.Request) *visit { return r.Context().Value(visitKey{}).(*visit) }

func (v *visit) serve(w http.ResponseWriter, r *http.Request) {
	v.HTTP, v.sealed, v.span = r, v.gate.sealed, trace.SpanFromContext(r.Context())
	v.work = trace.ContextWithSpan(v.work, v.span)
	v.dropping, v.drop = v.gate.dropping, func() {
		if v.onCancel == lane.Finish { // any other ends when its caller leaves
			v.cancel(Sealed)
		}
	}
	defer v.leave()
	if v.refusal == nil {
		v.refusal = v.readHeaders()
	}
	if v.Claims != nil {
		if v.refusal == nil {
			v.refusal = v.takeRoom(w)
		}
		if v.guest != nil {
			answer := &answerCopy{ResponseWriter: w}
			w = answer
			defer v.recordGuest(answer)()
		}
		v.arrive()
	}
	if v.refusal != nil {
		v.answer(w, v.refusal.Answer())
		return
	}
	// net/http reports a hang-up only once the body has been read.
	defer context.AfterFunc(r.Context(), v.callerLeft)()
	if v.post && len(v.Claims.Faults) > 0 {
		v.meetFaults(w)
		return
	}
	v.answer(w, v.run())
}

func (v *visit) arrive() {
	if v.post {
		v.Tally.Arrival(v.Path)
	}
	if v.span.IsRecording() && !v.Claims.Ordinary() {
		v.span.SetAttributes(attr.Scenario.String(v.Claims.Scenario), attr.Lane.String(v.Claims.Lane), attr.Attempt.String(v.Path.String()))
	}
}

// readHeaders takes those that every service understands.
func (v *visit) readHeaders() (problem *shop.Problem) {
	if value := v.HTTP.Header.Get(shop.HeaderAttempt); value != "" && v.guest == nil {
		v.Path, problem = shop.ParsePath(value)
	}
	v.timeout = noTimeout
	if value := v.HTTP.Header.Get(shop.HeaderTimeout); value != "" && problem == nil {
		v.timeout, problem = shop.ParseTimeout(value)
	}
	return problem
}

func (v *visit) callerLeft() {
	v.leftAt.Store(new(time.Now()))
	if !v.post || v.onCancel == lane.Abandon {
		v.cancel(CallerLeft)
	}
}

// run does the request's work, under the caller's deadline.
func (v *visit) run() shop.Answer {
	ctx := v.work
	if v.timeout != noTimeout {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, v.timeout, InheritedDeadline)
		defer cancel()
	}
	began := time.Now()
	answer, givenUp := GivenUp(context.Cause(ctx))
	if !givenUp {
		answer = v.handle(ctx)
	}
	if !answer.OK() {
		v.noteUnfinished()
	}
	if answer.Status == http.StatusGatewayTimeout {
		noteCause(v.span, context.Cause(ctx))
	}
	if left := v.leftAt.Load(); left != nil && v.post {
		wasted := min(time.Since(*left), time.Since(began), time.Since(v.dequeued))
		v.Tally.Wasted(wasted)
		v.span.SetAttributes(attr.Wasted.Int64(wasted.Milliseconds()))
	}
	return answer
}

func (v *visit) noteUnfinished() {
	if v.post && errors.Is(context.Cause(v.work), Sealed) {
		v.Tally.Unfinished(v.Path.Intent)
	}
}

// awaited is false once the caller has left or the process has crashed.
func (v *visit) awaited() bool {
	// A read that ran out of time ends the request's context too, and that caller is still there.
	return !v.frozen.Load() && (v.refusal != nil || v.HTTP.Context().Err() == nil)
}

// answer sends an answer, if there is anyone to send it to.
func (v *visit) answer(w http.ResponseWriter, answer shop.Answer) {
	if !v.awaited() {
		v.abort(fault.Ending{})
		return
	}
	if !answer.OK() && v.span.IsRecording() {
		v.span.SetAttributes(attr.ProblemCode.String(string(answer.Problem().Code)))
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeLimit)) // both protocols support it
	answer.Write(w)
	v.sent = answer
}

// abort ends a request that got no whole answer. It ends the span itself, since otelhttp would
// go on to record a status of 200 that nobody was sent.
func (v *visit) abort(sent fault.Ending) {
	v.aborted = true
	if sent.Status != 0 {
		v.span.SetAttributes(semconv.HTTPResponseStatusCode(sent.Status))
	}
	switch {
	case v.frozen.Load():
		noteCause(v.span, Crashed)
	case errors.Is(context.Cause(v.work), Sealed):
		noteCause(v.span, Sealed)
	case v.disconnected:
	case v.HTTP.Context().Err() != nil:
		noteCause(v.span, CallerLeft)
	default:
		noteCause(v.span, context.Cause(v.sealed))
	}
	v.span.End()
}
