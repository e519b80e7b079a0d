// Package gateway is the edge service. It forwards the order API to orders under a policy of
// its own, and never claims more than it knows about the effect.
package gateway

import (
	"context"
	"net/http"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
)

// New makes the gateway's handler, for the order service at ordersURL.
func New(process server.Process, ordersURL string) http.Handler {
	orders := client.New(shop.Orders, ordersURL, process.Tracing.Provider())
	s := server.New(shop.Gateway, process, func(claims *lane.Claims, recorder *tally.Recorder) *handler {
		return &handler{onCancel: claims.Gateway.OnCancel, orders: orders.Client(claims.LaneID, claims.Gateway.Policy, client.Options{}, recorder)}
	})
	s.Handle(shop.PlaceOrder, (*handler).place)
	for _, route := range []string{shop.GetOrder, shop.ListOrders, shop.GetLedger} {
		s.Handle(route, (*handler).read)
	}
	s.Public("GET /slow.bin", new(slowFile).serve)
	return s
}

// handler is the gateway for one lane.
type handler struct {
	onCancel lane.OnCancel
	orders   *client.Client
}

func (h *handler) OnCancel() lane.OnCancel             { return h.onCancel }
func (h *handler) Open(ctx context.Context) error      { return h.orders.Warm(ctx) }
func (*handler) Settle(context.Context, *lane.Claims)  {}
func (*handler) Release(context.Context, string) error { return nil }

func (h *handler) place(ctx context.Context, r *server.Request) shop.Answer {
	result := h.orders.Post(ctx, client.Post{
		Route:         shop.PlaceOrder,
		Authorization: r.HTTP.Header.Get("Authorization"),
		Claims:        r.Claims,
		Path:          r.Path,
		Build:         func(int) ([]string, []byte) { return r.HTTP.Header[shop.HeaderKey], r.Body },
		KeylessOnce:   true,
	})
	return honestAnswer(result)
}

func (h *handler) read(ctx context.Context, r *server.Request) shop.Answer {
	if !r.Claims.Auditor {
		ctx = client.InLane(ctx, r.Claims, r.Path)
	}
	attempt := h.orders.Get(ctx, r.HTTP.Pattern, r.HTTP.URL.RequestURI(), r.HTTP.Header.Get("Authorization"))
	result := client.Result{Last: attempt}
	if attempt.Doubtful {
		result.LastDoubtful = attempt
	}
	return honestAnswer(result)
}

// honestAnswer passes on the last answer of orders, unless that would hide an earlier doubt:
// a refusal says "no effect", and that is true of the call only if it is true of every attempt.
func honestAnswer(result client.Result) shop.Answer {
	last, doubt := result.Last, result.LastDoubtful.Doubtful
	switch {
	case last.Answer.Status != 0 && (last.Answer.OK() || last.Doubtful || !doubt):
		return last.Answer
	case !doubt:
		return shop.Unavailable.Problem("no attempt reached the order service, so the request had no effect").Answer()
	case result.OutOfTime():
		return shop.Timeout.Problem("the order service did not answer in time; the request may have had its effect").Answer()
	default:
		return shop.BadUpstream.Problem("the order service gave no whole answer; the request may have had its effect").Answer()
	}
}
