package orders

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/phase"
)

// place answers POST /orders.
func (h *handler) place(ctx context.Context, r *server.Request) shop.Answer {
	if h.settings.Answer != lane.BeforeCommit {
		return h.placeNow(ctx, r)
	}
	if _, problem := h.parse(r); problem != nil {
		return problem.Answer()
	}
	return h.AcceptFirst(r, h.placeNow)
}

// placeNow answers once the order is committed and, if the lane takes payments, paid.
func (h *handler) placeNow(ctx context.Context, r *server.Request) shop.Answer {
	placement, problem := h.parse(r)
	if problem != nil {
		return problem.Answer()
	}
	if h.settings.Deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = phase.WithDeadline(ctx, time.Duration(h.settings.Deadline))
		defer cancel()
	}
	if err := h.capacity.enter(ctx, r); err != nil {
		return h.refusal(err)
	}
	defer h.capacity.leave()
	defer r.RecordWork(ctx, time.Now())
	if h.settings.Idempotency == lane.Atomic {
		unlock, err := h.keys.lock(ctx, scopedKey{r.Claims.Tenant, placement.Key}, h.settings.InFlight)
		if err != nil {
			return h.refusal(err)
		}
		defer unlock()
	}
	placed, err := h.store(ctx, r, placement)
	if err != nil {
		return h.Failure(err)
	}
	if r.CrashAt != "" {
		r.Crash()
		return shop.Answer{} // nothing is sent after a crash
	}
	if placed.Outcome == shop.Refused {
		return shop.KeyReused.Problem("this key placed " + placed.Order.ID.String() + ", a different order; use a new key for a new order").Answer()
	}
	if placed.Order.Status == shop.Pending && h.payments != nil {
		if problem := h.pay(ctx, r.Claims, r.HTTP.Header.Get("Authorization"), r.Path, placed.Order); problem != nil {
			return problem.Answer()
		}
		placed.Order.Status = shop.Paid
	}
	answer := shop.Stored(placed.Outcome, placed.Order)
	answer.Location = "/orders/" + placed.Order.ID.String()
	return answer
}

// parse checks a request before any work is done for it.
func (h *handler) parse(r *server.Request) (Placement, *shop.Problem) {
	placement := Placement{
		KeyTTL: time.Duration(h.settings.KeyTTL), UniqueReference: h.settings.UniqueReference,
		Intent: r.Path.Intent, Status: shop.Placed, PruneAt: r.PruneAt(), HaltAt: r.CrashAt,
		Work: func(ctx context.Context) error { return r.Work(ctx, h.settings.Work) },
	}
	if h.payments != nil {
		placement.Status = shop.Pending
	}
	var problem *shop.Problem
	if h.settings.Idempotency != lane.NoIdempotency {
		if placement.Key, problem = shop.ParseKey(r.HTTP.Header); problem != nil {
			return placement, problem
		}
	}
	placement.Draft, problem = shop.DecodeDraft(r.Body, r.Claims.Tenant)
	return placement, problem
}

func (h *handler) store(ctx context.Context, r *server.Request, placement Placement) (placed Placed, err error) {
	err = r.Store(ctx, "order", func(ctx context.Context, span trace.SpanContext) (server.Stored, error) {
		placement.Origin = span
		placed, err = h.Stores[h.settings.Idempotency].Place(ctx, placement)
		return server.Stored{Outcome: placed.Outcome, ID: tracing.OrderID.String(placed.Order.ID.String()), Origin: placed.Origin}, err
	})
	return placed, err
}

// refusal is the answer to a request that did not get as far as the store.
func (h *handler) refusal(err error) shop.Answer {
	problem, refused := errors.AsType[*shop.Problem](err)
	if !refused {
		return h.Failure(err)
	}
	answer := problem.Answer()
	if problem.Code == shop.InProgress {
		answer.RetryAfter = "1"
	}
	return answer
}
