package orders

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// Recovery is bounded, since the round's seal waits for it.
const (
	recoverySweeps  = 20
	recoveryTimeout = 10 * time.Second
	recoveryWorkers = 64
)

// pay charges for a stored order and marks it paid. The order exists whatever happens here, so
// every failure is one of unknown effect.
func (h *handler) pay(ctx context.Context, claims *lane.Claims, authorization string, path shop.Path, order shop.Order) *shop.Problem {
	body := shop.JSON(http.StatusOK, shop.ChargeDraft{Order: order.ID, AmountCents: order.AmountCents}).Body
	result := h.payments.Post(ctx, client.Post{
		Route: shop.PlaceCharge, Authorization: authorization, Claims: claims, Path: path,
		Observe: func(client.Attempt) {
			if path.Recovery() {
				h.tally.Count("recovery_calls") // whether or not it arrived
			}
		},
		Build: func(int) ([]string, []byte) {
			if h.settings.Payment.Key == lane.KeyPerAttempt {
				return []string{rand.Text()}, body
			}
			return []string{"charge-" + order.ID.String()}, body
		},
	})
	const advice = " is stored but not known to be paid; repeat the request with the same key"
	switch {
	case result.Confirmed():
		err := h.Records.MarkPaid(ctx, claims.Tenant, order.ID)
		if err == nil {
			return nil
		}
		h.Log.Error("could not mark an order paid", "order", order.ID, "err", err)
	case result.OutOfTime() || result.Last.Timeout() != nil || ctx.Err() != nil:
		return shop.Timeout.Problem(order.ID.String() + advice)
	}
	return shop.PaymentPending.Problem(order.ID.String() + advice)
}

// Settle finishes the round's pending orders, if the lane asks for recovery.
func (h *handler) Settle(ctx context.Context, auditor *lane.Claims) {
	if h.payments == nil || !h.settings.Payment.Recover {
		return
	}
	ctx, cancel := context.WithTimeoutCause(ctx, recoveryTimeout, server.Sealed)
	defer cancel()
	authorization := "Bearer " + h.Signer.Sign(auditor)
	for sweep := 1; sweep <= recoverySweeps && ctx.Err() == nil; sweep++ {
		pending, err := h.eachPending(ctx, auditor.Tenant, func(order shop.Order) {
			ctx, span := h.startRecovery(ctx, order)
			defer span.End()
			_ = h.pay(ctx, auditor, authorization, shop.RecoveryPath(order.Intent, sweep), order) // the next sweep sees what is left
		})
		if pending == 0 || err != nil { // the audit counts what stays pending
			return
		}
	}
}

func (h *handler) eachPending(ctx context.Context, tenant string, do func(shop.Order)) (count int, err error) {
	var workers errgroup.Group
	workers.SetLimit(recoveryWorkers)
	defer func() { _ = workers.Wait() }()
	for query := (Query{Tenant: tenant, Status: shop.Pending, Limit: server.MaxPage}); ; {
		page, err := h.Records.List(ctx, query)
		if err != nil {
			return count, err
		}
		for _, order := range page.Orders {
			workers.Go(func() error { do(order); return nil })
		}
		count += len(page.Orders)
		if query.After = page.Next; page.Next == 0 {
			return count, nil
		}
	}
}

// startRecovery joins the trace that created the order, and is traced only if that was.
func (h *handler) startRecovery(ctx context.Context, order shop.Order) (context.Context, trace.Span) {
	origin, _ := h.Records.Origin(ctx, order.Tenant, order.ID) // without it the charge is made untraced
	parent := origin.WithTraceFlags(trace.FlagsSampled)
	if !origin.IsValid() {
		parent = tracing.Untraced()
	}
	return h.Tracing.Provider().Tracer(tracing.Scope).Start(trace.ContextWithSpanContext(ctx, parent), tracing.RecoverOrder,
		trace.WithAttributes(tracing.OrderID.String(order.ID.String())))
}
