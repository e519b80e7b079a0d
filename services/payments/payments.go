// Package payments is the external effect: a service whose charges no transaction of the order
// service's can cover.
package payments

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// New makes the payment service's handler.
func New(process server.Process, store Store) http.Handler {
	s := server.New(shop.Payments, process, func(claims *lane.Claims, _ *tally.Recorder) *handler {
		return &handler{Process: process, store: store, settings: claims.Payments}
	})
	s.Handle(shop.PlaceCharge, (*handler).charge)
	s.Handle(shop.ListCharges, (*handler).list)
	return s
}

// handler is the payment service for one lane.
type handler struct {
	server.Process
	store    Store
	settings lane.Payments
}

func (h *handler) OnCancel() lane.OnCancel            { return h.settings.OnCancel }
func (*handler) Open(context.Context) error           { return nil }
func (*handler) Settle(context.Context, *lane.Claims) {}

func (h *handler) Release(ctx context.Context, tenant string) error {
	return h.store.Prune(ctx, tenant)
}

func (h *handler) charge(ctx context.Context, r *server.Request) shop.Answer {
	request := Request{Tenant: r.Claims.Tenant, Intent: r.Path.Intent, PruneAt: r.PruneAt()}
	var problem *shop.Problem
	if request.Key, problem = shop.ParseKey(r.HTTP.Header); problem != nil {
		return problem.Answer()
	}
	if request.Draft, problem = shop.DecodeCharge(r.Body); problem != nil {
		return problem.Answer()
	}
	var charged Charged
	err := r.Store(ctx, "charge", func(ctx context.Context, span trace.SpanContext) (_ server.Stored, err error) {
		if err = r.Work(ctx, h.settings.Work); err == nil {
			request.Origin = span
			charged, err = h.store.Charge(ctx, request)
		}
		return server.Stored{Outcome: charged.Outcome, ID: tracing.ChargeID.String(charged.Charge.ID.String()), Origin: charged.Origin}, err
	})
	switch {
	case err != nil:
		return h.Failure(err)
	case charged.Outcome == shop.Refused:
		return shop.KeyReused.Problem("this key made " + charged.Charge.ID.String() + ", a different charge").Answer()
	default:
		return shop.Stored(charged.Outcome, charged.Charge)
	}
}

func (h *handler) list(ctx context.Context, r *server.Request) shop.Answer {
	var after shop.ChargeID
	limit, problem := r.Page(&after)
	if problem != nil {
		return problem.Answer()
	}
	page, err := h.store.List(ctx, r.Claims.Tenant, after, limit)
	return server.Found(ctx, h.Process, page, err)
}
