package payments

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
)

// Store keeps charges under the same key rules as orders.
type Store interface {
	// Charge returns ctx's cause if ctx ends before the charge is handed to the writer; after that
	// the charge commits whatever becomes of ctx. Any other error leaves the effect unknown.
	Charge(ctx context.Context, r Request) (Charged, error)
	// List returns a page of a tenant's charges. Charges is never nil.
	List(ctx context.Context, tenant string, after shop.ChargeID, limit int) (shop.ChargePage, error)
	// Prune removes all of a round's tenant. It leaves an ordinary tenant alone.
	Prune(ctx context.Context, tenant string) error
}

// Request is one request to charge for an order.
type Request struct {
	Tenant string
	Draft  shop.ChargeDraft
	Key    string // kept for shop.KeyTTL
	Intent int
	// Origin is the span that creates the charge, for replays to link to.
	Origin trace.SpanContext
	// PruneAt is when a round's charges may go. It is zero for an ordinary tenant.
	PruneAt time.Time
}

// Charged is what became of a request. Its outcome is refused if the key belongs to another charge.
type Charged struct {
	Outcome shop.Outcome
	Charge  shop.Charge
	Origin  trace.SpanContext
}
