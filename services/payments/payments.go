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
	"github.com/retrylab/retrylab/internal/tracing/attr"
)

// New makes the payment service's handler.
func New(process server.Process, store Store) http.Handler {
	d := server.New(shop.Payments, process, func(claims *lane.Claims, _ *tally.Recorder) *till {
		return &till{Process: process, store: store, settings: claims.Payments}
	})
	d.Handle(shop.PlaceCharge, (*till).charge)
	d.Handle(shop.ListCharges, (*till).list)
	return d
}

// till is the payment service as one lane meets it.
type till struct {
	server.Process
	store    Store
	settings lane.Payments
}

func (t *till) OnCancel() lane.OnCancel            { return t.settings.OnCancel }
func (*till) Open(context.Context) error           { return nil }
func (*till) Settle(context.Context, *lane.Claims) {}

func (t *till) Release(ctx context.Context, tenant string) error { return t.store.Prune(ctx, tenant) }

func (t *till) charge(ctx context.Context, r *server.Request) shop.Answer {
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
		if err = r.Work(ctx, t.settings.Work); err == nil {
			request.Origin = span
			charged, err = t.store.Charge(ctx, request)
		}
		return server.Stored{Outcome: charged.Outcome, ID: attr.ChargeID.String(charged.Charge.ID.String()), Origin: charged.Origin}, err
	})
	switch {
	case err != nil:
		return t.Failure(err)
	case charged.Outcome == shop.Refused:
		return shop.KeyReused.Problem("this key made " + charged.Charge.ID.String() + ", a different charge").Answer()
	default:
		return shop.Stored(charged.Outcome, charged.Charge)
	}
}

func (t *till) list(ctx context.Context, r *server.Request) shop.Answer {
	var after shop.ChargeID
	limit, problem := r.Page(&after)
	if problem != nil {
		return problem.Answer()
	}
	page, err := t.store.List(ctx, r.Claims.Tenant, after, limit)
	return server.Found(ctx, t.Process, page, err)
}
