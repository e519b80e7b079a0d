package flawed

import (
	"context"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/services/orders"
	"github.com/retrylab/retrylab/services/orders/sqlite"
)

// KeyAfterOrder commits the order in one transaction and its key in a second. A crash between the
// two leaves an order that no retry can find. Nor can a request that overlaps the first.
func KeyAfterOrder(db *sqlite.DB) orders.Store {
	return lookFirst{db, func(ctx context.Context, p orders.Placement) (orders.Placed, error) {
		haltAtOrder, haltAtKey := p.HaltAt, fault.Point("")
		if p.HaltAt == fault.AfterCommit {
			haltAtOrder, haltAtKey = "", p.HaltAt
		}
		placed, err := db.Commit(ctx, haltAtOrder, func(tx *database.Tx) (orders.Placed, error) {
			return sqlite.InsertKeyless(tx, p)
		})
		sqlite.RecordCommit(ctx, placed, tracing.OrderCommit)
		if err != nil || haltAtOrder != "" {
			return placed, err
		}
		keyed, err := db.Commit(context.WithoutCancel(ctx), haltAtKey, func(tx *database.Tx) (orders.Placed, error) {
			return placed, storeKey(tx, p, placed)
		})
		sqlite.RecordCommit(ctx, keyed, tracing.KeyCommit)
		return placed, err // the order stands, with or without its key
	}}
}
