package sqlite

import (
	"context"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/services/orders"
)

// Place commits the order, its key and the ledger together. It does not look for the key first:
// the unique index decides.
func (db *DB) Place(ctx context.Context, p orders.Placement) (orders.Placed, error) {
	if err := p.Work(ctx); err != nil {
		return orders.Placed{}, err
	}
	var lookup tracing.Lookup
	placed, err := db.Commit(ctx, p.HaltAt, func(tx *database.Tx) (orders.Placed, error) { return placeOnce(tx, p, &lookup) })
	lookup.Record(ctx)
	RecordCommit(ctx, placed, tracing.OrderCommit, tracing.KeyCommit)
	return placed, err
}

// RecordCommit adds events to the store's span, if what Commit has just returned is a new order.
func RecordCommit(ctx context.Context, placed orders.Placed, events ...string) {
	if placed.Outcome == shop.Created {
		tracing.Committed(ctx, events...)
	}
}

func placeOnce(tx *database.Tx, p orders.Placement, lookup *tracing.Lookup) (orders.Placed, error) {
	known, err := knownReference(tx, p)
	if err != nil {
		return orders.Placed{}, err
	}
	if known != 0 {
		// The key is checked first, since it may belong to another order.
		holder, err := tx.Holder(KeyOf(p))
		if err != nil {
			return orders.Placed{}, err
		}
		if *lookup = tracing.LookedUp(holder != 0); lookup.Found {
			return repeat(tx.QueryRow(selectOrder, holder, p.Draft.Tenant), p)
		}
		return replay(tx.QueryRow(selectOrder, known, p.Draft.Tenant))
	}
	now := database.Now()
	id, inserted, err := tx.InsertOnce(KeyOf(p), insertKeyed, append(columns(p, now), p.Key, KeyExpiry(p, now))...)
	if err != nil {
		return orders.Placed{}, err
	}
	if *lookup = tracing.LookedUp(!inserted); lookup.Found {
		return repeat(tx.QueryRow(selectOrder, id, p.Draft.Tenant), p)
	}
	return created(tx, p, id, now)
}

// KeyOf is the placement's key within its tenant.
func KeyOf(p orders.Placement) database.Key {
	return database.Key{Tenant: p.Draft.Tenant, Text: p.Key}
}

// KeyExpiry is the key_expires_at of a key stored at now.
func KeyExpiry(p orders.Placement, now time.Time) int64 { return now.Add(p.KeyTTL).UnixMicro() }

// Commit runs place in the writer's transaction, and halts there if haltAt is set.
func (db *DB) Commit(
	ctx context.Context, haltAt fault.Point, place func(*database.Tx) (orders.Placed, error),
) (orders.Placed, error) {
	var placed orders.Placed
	err := db.WriteAndHalt(ctx, haltAt, func(tx *database.Tx) (err error) {
		placed, err = place(tx)
		return err
	})
	if err != nil || haltAt == fault.BeforeCommit {
		return orders.Placed{}, err
	}
	return placed, nil
}
