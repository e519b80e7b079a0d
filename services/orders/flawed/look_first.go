package flawed

import (
	"context"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/services/orders"
	"github.com/retrylab/retrylab/services/orders/sqlite"
)

// lookFirst looks for the key, works, and then trusts what it saw.
type lookFirst struct {
	db *sqlite.DB
	// insert stores an order whose key was not there.
	insert func(context.Context, orders.Placement) (orders.Placed, error)
}

func (s lookFirst) Place(ctx context.Context, p orders.Placement) (orders.Placed, error) {
	earlier, err := s.look(context.WithoutCancel(ctx), p)
	if err == nil {
		err = p.Work(ctx)
	}
	switch {
	case err != nil:
		return orders.Placed{}, err
	case earlier.Outcome == "":
		return s.insert(ctx, p)
	case p.HaltAt == "":
		return earlier, nil
	}
	return s.db.Commit(ctx, p.HaltAt, func(*database.Tx) (orders.Placed, error) { return earlier, nil })
}

// look gives no outcome if the key is new.
func (s lookFirst) look(ctx context.Context, p orders.Placement) (orders.Placed, error) {
	holder, err := s.db.Holder(ctx, sqlite.KeyOf(p))
	if err != nil {
		return orders.Placed{}, err
	}
	tracing.LookedUp(holder != 0).Record(ctx)
	if holder == 0 {
		return orders.Placed{}, nil
	}
	return s.db.Repeat(ctx, holder, p)
}

// storeKey notes the key of a new order. It leaves key_enforced NULL, so no constraint checks it.
func storeKey(tx *database.Tx, p orders.Placement, placed orders.Placed) error {
	if placed.Outcome != shop.Created {
		return nil
	}
	_, err := tx.Exec("UPDATE orders SET key = ?, key_expires_at = ? WHERE id = ?",
		p.Key, sqlite.KeyExpiry(p, placed.Order.CreatedAt), int64(placed.Order.ID))
	return err
}
