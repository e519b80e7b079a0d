package server

import (
	"net/http"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// refuse answers a request that goes no further down the chain. It still counts as an arrival.
func refuse(w http.ResponseWriter, r *http.Request, problem *shop.Problem) {
	answer := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { problem.Answer().Write(w) })
	chain(answer, recordGuest, countArrival, observeAnswer).ServeHTTP(w, r)
}

// countArrival adds a POST to the round's tally, and names the key, the lane and the attempt on the span.
func countArrival(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := requestOf(r)
		if req.post {
			req.Tally.Arrival(req.Path)
		}
		tracing.SetKey(req.span, r.Header)
		if claims := req.Claims; req.span.IsRecording() && !claims.Ordinary() {
			req.span.SetAttributes(tracing.Scenario.String(claims.Scenario), tracing.Lane.String(claims.Lane), tracing.Attempt.String(req.Path.String()))
		}
		next.ServeHTTP(w, r)
	})
}

// observeAnswer puts on the span what the caller was really sent, or why it got no whole answer.
func observeAnswer(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := requestOf(r)
		if !req.span.IsRecording() {
			next.ServeHTTP(w, r)
			return
		}
		answer := &answerCopy{ResponseWriter: w, refusalsOnly: true}
		defer func() {
			if !answer.whole {
				req.endAbortedSpan(answer.Status)
			} else if !answer.OK() {
				req.span.SetAttributes(tracing.ProblemCode.String(string(answer.Problem().Code)))
			}
		}()
		answer.serve(next, r)
	})
}

// endAbortedSpan ends the span before otelhttp can, which would record the abort as a panic.
func (r *Request) endAbortedSpan(status int) {
	if status != 0 {
		r.span.SetAttributes(semconv.HTTPResponseStatusCode(status))
	}
	switch {
	case r.endedBy(Crashed):
		noteCause(r.span, Crashed)
	case r.unfinished:
		noteCause(r.span, Sealed)
	case r.reset:
	case r.callerLeft():
		noteCause(r.span, CallerLeft)
	case r.round.barrier.closed.Err() != nil:
		noteCause(r.span, Sealed)
	}
	r.span.End()
}

// answerCopy keeps what a caller is sent, whether a handler or a fault writes it.
type answerCopy struct {
	http.ResponseWriter
	shop.Answer
	refusalsOnly bool // the body of a success is not kept
	whole        bool // the response was not aborted
	// lastWrite is taken before the write, so that no reaction to the answer can seem to precede it.
	lastWrite time.Time
}

func (a *answerCopy) serve(next http.Handler, r *http.Request) {
	next.ServeHTTP(a, r)
	a.whole = true
}

func (a *answerCopy) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *answerCopy) WriteHeader(status int) {
	a.Status, a.RetryAfter, a.lastWrite = status, a.Header().Get("Retry-After"), time.Now()
	a.ResponseWriter.WriteHeader(status)
}

func (a *answerCopy) Write(p []byte) (int, error) {
	if a.lastWrite = time.Now(); !a.refusalsOnly || !a.OK() {
		a.Body = append(a.Body, p...)
	}
	return a.ResponseWriter.Write(p)
}
