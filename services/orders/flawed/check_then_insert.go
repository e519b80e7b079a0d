package flawed

import (
	"context"

	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/services/orders"
	"github.com/retrylab/retrylab/services/orders/sqlite"
)

// CheckThenInsert looks for the key, works, and then commits the order with its key. Two requests
// that overlap both find nothing, and both insert.
func CheckThenInsert(db *sqlite.DB) orders.Store {
	return lookFirst{db, func(ctx context.Context, p orders.Placement) (orders.Placed, error) {
		placed, err := db.Commit(ctx, p.HaltAt, func(tx *database.Tx) (orders.Placed, error) {
			placed, err := sqlite.InsertKeyless(tx, p)
			if err != nil {
				return orders.Placed{}, err
			}
			return placed, storeKey(tx, p, placed)
		})
		sqlite.RecordCommit(ctx, placed, tracing.OrderCommit, tracing.KeyCommit)
		return placed, err
	}}
}
