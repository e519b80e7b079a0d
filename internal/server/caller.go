package server

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// writeTimeout is the time that a caller has to take an answer.
const writeTimeout = 30 * time.Second

// readHeaders reads what the caller says of its attempt and its deadline.
func readHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := requestOf(r)
		req.HTTP, req.span = r, trace.SpanFromContext(r.Context())
		req.work = trace.ContextWithSpan(req.work, req.span)
		var problem *shop.Problem
		if value := r.Header.Get(shop.HeaderAttempt); value != "" && req.guest == nil {
			req.Path, problem = shop.ParsePath(value)
		}
		if value := r.Header.Get(shop.HeaderTimeout); value != "" && problem == nil {
			req.hasTimeout = true
			req.timeout, problem = shop.ParseTimeout(value)
		}
		if problem != nil {
			refuse(w, r, problem)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// watchCaller gives a request up when its caller hangs up, unless the lane says to finish it.
// net/http reports a hang-up only once the body has been read.
func watchCaller(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := requestOf(r)
		defer context.AfterFunc(r.Context(), func() {
			req.leftAt.Store(new(time.Now()))
			if !req.outlivesCaller() {
				req.cancel(CallerLeft)
			}
		})()
		next.ServeHTTP(w, r)
	})
}

func (r *Request) outlivesCaller() bool { return r.post && r.round.lane.OnCancel() == lane.Finish }

func (r *Request) callerLeft() bool { return r.HTTP.Context().Err() != nil }

// applyDeadline gives a request the context of its work, with the deadline that the caller sent.
func applyDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := requestOf(r)
		ctx := req.work
		if req.hasTimeout {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, req.timeout, InheritedDeadline)
			defer cancel()
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// respond ends the chain. It calls the service's handler, and sends the answer if anyone waits for it.
func respond[L Lane](handler Handler[L]) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req, ctx, began := requestOf(r), r.Context(), time.Now()
		answer, givenUp := GivenUp(context.Cause(ctx))
		if !givenUp {
			answer = handler(req.round.lane.(L), ctx, req)
		}
		if !answer.OK() {
			req.countIfUnfinished()
		}
		if answer.Status == http.StatusGatewayTimeout {
			noteCause(req.span, context.Cause(ctx))
		}
		if left := req.leftAt.Load(); left != nil && req.post {
			wasted := min(time.Since(*left), time.Since(began), time.Since(req.dequeued))
			req.Tally.Wasted(wasted)
			req.span.SetAttributes(tracing.Wasted.Int64(wasted.Milliseconds()))
		}
		if req.callerLeft() || req.endedBy(Crashed) {
			panic(http.ErrAbortHandler)
		}
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // fails only behind a fault, which does the sending
		answer.Write(w)
	})
}
