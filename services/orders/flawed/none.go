// Package flawed holds order stores that are wrong on purpose, each in a way that real services
// are, for the audit to catch. They write to the same file as the atomic store.
package flawed

import (
	"context"

	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/services/orders"
	"github.com/retrylab/retrylab/services/orders/sqlite"
)

// None knows no keys, so every repeat makes another order.
func None(db *sqlite.DB) orders.Store { return none{db} }

type none struct{ db *sqlite.DB }

func (s none) Place(ctx context.Context, p orders.Placement) (orders.Placed, error) {
	if err := p.Work(ctx); err != nil {
		return orders.Placed{}, err
	}
	placed, err := s.db.Commit(ctx, p.HaltAt, func(tx *database.Tx) (orders.Placed, error) {
		return sqlite.InsertKeyless(tx, p)
	})
	sqlite.RecordCommit(ctx, placed, tracing.OrderCommit)
	return placed, err
}
