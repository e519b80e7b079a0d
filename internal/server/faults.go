package server

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/timing"
	"github.com/retrylab/retrylab/internal/tracing"
)

// injectFaults draws the faults that a lane's POST meets, and serves it through them.
func (s *Server[L]) injectFaults(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := requestOf(r)
		if req.post && req.Path.Intent > 0 && !req.Claims.Ordinary() {
			req.Path = req.Path.Resend(s.resends.count(req.round.hashSeed, req.Path))
		}
		if !req.post || len(req.Claims.Faults) == 0 {
			next.ServeHTTP(w, r)
			return
		}
		req.faults = req.Claims.Plan(s.service, req.Path, serve.ConnectionOf(r).Idle())
		if action, ok := req.faults.First.Action.(fault.AtCommit); ok {
			req.CrashAt, req.crash = action.CrashPoint(), s.crash
		}
		// An answer that a fault holds back can commit nothing more, so the round's end does not wait for it.
		holding, stop := context.WithCancel(r.Context())
		defer stop()
		defer context.AfterFunc(req.round.barrier.closed, stop)()
		req.faults.Serve(w, r.WithContext(holding), next, faultHost{req})
	})
}

// faultHost is the fault.Host of one request.
type faultHost struct{ *Request }

func (h faultHost) Fired(index int) {
	kind := h.Claims.Faults[index].Kind
	h.Tally.Fired(index, kind)
	if !h.Claims.Concealed {
		h.span.SetAttributes(tracing.FaultKind.String(string(kind)))
	}
}

func (h faultHost) Delay(d time.Duration) error {
	ctx := h.work
	if h.Claims.Concealed { // the wait gets no span
		ctx = trace.ContextWithSpanContext(ctx, tracing.Untraced())
	}
	err := h.Queued(ctx, tracing.Delay, func() error { return timing.Sleep(h.work, d) })
	if err != nil {
		h.countIfUnfinished()
	}
	return err
}

func (h faultHost) Reset() {
	h.reset = true
	serve.ConnectionOf(h.HTTP).Reset()
}

func (h faultHost) WriteError(w http.ResponseWriter, status int) {
	detail := fault.StatusDetail
	if h.Claims.Concealed {
		detail = "please try again"
	}
	shop.StatusProblem(status, detail).Answer().Write(w)
}
