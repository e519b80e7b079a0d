package orders

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
)

// ErrNotFound means that the tenant has no such order.
var ErrNotFound = errors.New("no such order")

// Store places orders. The stores differ only in how they use the key.
type Store interface {
	// Place returns ctx's cause if ctx ends before the order is handed to the writer; after that
	// the order commits whatever becomes of ctx. Any other error leaves the effect unknown,
	// unless an outcome comes with it, which was committed before the failure.
	Place(ctx context.Context, p Placement) (Placed, error)
}

// Placement is one request to place an order.
type Placement struct {
	Draft  shop.Draft
	Key    string
	KeyTTL time.Duration
	// UniqueReference replays the tenant's first order with the same non-empty reference, if the key is new.
	UniqueReference bool
	Intent          int
	Status          shop.Status // placed or pending
	// Origin is the span that creates the order, for replays to link to.
	Origin trace.SpanContext
	// PruneAt is when a round's orders may go. It is zero for an ordinary tenant, whose orders stay.
	PruneAt time.Time
	// Work is called once on the caller's goroutine: after a store that looks for the key
	// first has looked, and before anything is written. Its error ends the placement.
	Work func(context.Context) error
	// HaltAt, if set, stops the database's writer for good at that point, as a crash would. A
	// placement that creates no order still halts, once its outcome is known.
	HaltAt fault.Point
}

// Placed is what became of a placement.
type Placed struct {
	// Outcome is refused if the key belongs to another order, which Order then is. It is empty
	// if the store halted before the commit.
	Outcome shop.Outcome
	Order   shop.Order
	Origin  trace.SpanContext
}

// Query selects a page of a tenant's orders.
type Query struct {
	Tenant    string
	Reference string      // if set, only these
	Status    shop.Status // if set, only these
	After     shop.OrderID
	Limit     int // from 1
}

// Records is all that the service does with orders once they are placed.
type Records interface {
	Get(ctx context.Context, tenant string, id shop.OrderID) (shop.Order, error)
	// List ends a page early once it holds about 1 MiB of text. Orders is never nil.
	List(ctx context.Context, q Query) (shop.OrderPage, error)
	Ledger(ctx context.Context, tenant string) (shop.Ledger, error)
	// MarkPaid is durable on return, and commits whatever becomes of ctx.
	MarkPaid(ctx context.Context, tenant string, id shop.OrderID) error
	// Origin returns the span that created an order.
	Origin(ctx context.Context, tenant string, id shop.OrderID) (trace.SpanContext, error)
	// Prune removes all of a round's tenant. It leaves an ordinary tenant alone.
	Prune(ctx context.Context, tenant string) error
}
