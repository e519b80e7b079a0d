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
	// PaymentsURL may be empty, if no lane asks for payments.
	PaymentsURL string
}

// desk is the order service as one lane meets it.
type desk struct {
	*Config
	settings lane.Orders
	tally    *tally.Recorder
	keys     *keyLocks
	capacity *capacity
	payments *client.Client // nil if the lane takes no payments
}

// New makes the order service's handler.
func New(config Config) http.Handler {
	keys := newKeyLocks()
	capacities := lane.NewCache(newCapacity, nil)
	payments := client.New(shop.Payments, config.PaymentsURL, config.Tracing.Provider())
	d := server.New(shop.Orders, config.Process, func(claims *lane.Claims, recorder *tally.Recorder) *desk {
		d := &desk{Config: &config, settings: claims.Orders, tally: recorder, keys: keys}
		d.capacity = capacities.For(claims.LaneID, &size{workers: claims.Orders.Workers, queue: claims.Orders.Queue})
		recorder.Metrics.Watch(metrics.Capacity, d.capacity.readGauges)
		if payment := claims.Orders.Payment; payment != nil {
			d.payments = payments.Client(claims.LaneID, payment.Policy, client.Options{}, recorder)
		}
		return d
	})
	d.Handle(shop.PlaceOrder, (*desk).place)
	d.Handle(shop.GetOrder, (*desk).get)
	d.Handle(shop.ListOrders, (*desk).list)
	d.Handle(shop.GetLedger, (*desk).ledger)
	return d
}

func (d *desk) OnCancel() lane.OnCancel { return d.settings.OnCancel }

func (d *desk) Open(ctx context.Context) error {
	switch {
	case d.payments == nil:
		return nil
	case d.PaymentsURL == "":
		return errors.New("the lane takes payments, but orders was started without --payments")
	default:
		return d.payments.Warm(ctx)
	}
}

func (d *desk) Release(ctx context.Context, tenant string) error { return d.Records.Prune(ctx, tenant) }

func (d *desk) get(ctx context.Context, r *server.Request) shop.Answer {
	var id shop.OrderID
	if err := id.UnmarshalText([]byte(r.HTTP.PathValue("id"))); err != nil {
		return shop.NotFound.Problem(err.Error()).Answer()
	}
	order, err := d.Records.Get(ctx, r.Claims.Tenant, id)
	if errors.Is(err, ErrNotFound) {
		return shop.NotFound.Problem("this tenant has no order " + id.String()).Answer()
	}
	return server.Found(ctx, d.Process, order, err)
}

func (d *desk) list(ctx context.Context, r *server.Request) shop.Answer {
	values := r.HTTP.URL.Query()
	query := Query{Tenant: r.Claims.Tenant, Reference: values.Get("reference")}
	if values.Has("reference") && query.Reference == "" {
		return shop.BadRequest.Problem("reference is empty; leave it out to list every order").Answer()
	}
	var problem *shop.Problem
	if query.Limit, problem = r.Page(&query.After, "reference"); problem != nil {
		return problem.Answer()
	}
	page, err := d.Records.List(ctx, query)
	return server.Found(ctx, d.Process, page, err)
}

func (d *desk) ledger(ctx context.Context, r *server.Request) shop.Answer {
	ledger, err := d.Records.Ledger(ctx, r.Claims.Tenant)
	return server.Found(ctx, d.Process, ledger, err)
}
