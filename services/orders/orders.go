// Package orders is the order service: its rules and its HTTP API. Storage is in the packages beneath.
package orders

import (
	"context"
	"errors"
	"net/http"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
)

// Config is what the service works with.
type Config struct {
	server.Process
	Records Records
	// Stores has a store for each kind of idempotency. Ordinary tokens reach only the atomic one.
	Stores map[lane.Idempotency]Store
	// AcceptFirst is for the lanes that answer before the commit. No ordinary token reaches it.
	AcceptFirst func(r *server.Request, place func(context.Context, *server.Request) shop.Answer) shop.Answer
	// PaymentsURL may be empty, if no lane asks for payments.
	PaymentsURL string
}

// handler is the order service for one lane.
type handler struct {
	*Config
	settings lane.Orders
	tally    *tally.Recorder
	keys     *keyLocks
	capacity *capacity
	payments *client.Client // nil if the lane takes no payments
}

// New makes the order service's handler.
func New(config Config) http.Handler {
	keys := new(keyLocks)
	capacities := lane.NewCache(newCapacity, nil)
	payments := client.New(shop.Payments, config.PaymentsURL, config.Tracing.Provider())
	s := server.New(shop.Orders, config.Process, func(claims *lane.Claims, recorder *tally.Recorder) *handler {
		h := &handler{Config: &config, settings: claims.Orders, tally: recorder, keys: keys}
		h.capacity = capacities.For(claims.LaneID, &size{workers: claims.Orders.Workers, queue: claims.Orders.Queue})
		recorder.Metrics.Watch(metrics.Capacity, h.capacity.readGauges)
		if payment := claims.Orders.Payment; payment != nil {
			h.payments = payments.Client(claims.LaneID, payment.Policy, client.Options{}, recorder)
		}
		return h
	})
	s.Handle(shop.PlaceOrder, (*handler).place)
	s.Handle(shop.GetOrder, (*handler).get)
	s.Handle(shop.ListOrders, (*handler).list)
	s.Handle(shop.GetLedger, (*handler).ledger)
	return s
}

func (h *handler) OnCancel() lane.OnCancel { return h.settings.OnCancel }

func (h *handler) Open(ctx context.Context) error {
	switch {
	case h.payments == nil:
		return nil
	case h.PaymentsURL == "":
		return errors.New("the lane takes payments, but orders was started without --payments")
	default:
		return h.payments.Warm(ctx)
	}
}

func (h *handler) Release(ctx context.Context, tenant string) error {
	return h.Records.Prune(ctx, tenant)
}

func (h *handler) get(ctx context.Context, r *server.Request) shop.Answer {
	var id shop.OrderID
	if err := id.UnmarshalText([]byte(r.HTTP.PathValue("id"))); err != nil {
		return shop.NotFound.Problem(err.Error()).Answer()
	}
	order, err := h.Records.Get(ctx, r.Claims.Tenant, id)
	if errors.Is(err, ErrNotFound) {
		return shop.NotFound.Problem("this tenant has no order " + id.String()).Answer()
	}
	return server.Found(ctx, h.Process, order, err)
}

func (h *handler) list(ctx context.Context, r *server.Request) shop.Answer {
	values := r.HTTP.URL.Query()
	query := Query{Tenant: r.Claims.Tenant, Reference: values.Get("reference")}
	if values.Has("reference") && query.Reference == "" {
		return shop.BadRequest.Problem("reference is empty; leave it out to list every order").Answer()
	}
	var problem *shop.Problem
	if query.Limit, problem = r.Page(&query.After, "reference"); problem != nil {
		return problem.Answer()
	}
	page, err := h.Records.List(ctx, query)
	return server.Found(ctx, h.Process, page, err)
}

func (h *handler) ledger(ctx context.Context, r *server.Request) shop.Answer {
	ledger, err := h.Records.Ledger(ctx, r.Claims.Tenant)
	return server.Found(ctx, h.Process, ledger, err)
}
