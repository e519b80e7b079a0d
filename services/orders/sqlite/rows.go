package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/services/orders"
)

const (
	orderColumns = "tenant, status, amount_cents, quantity, synthetic, intent, created_at, origin, reference, book"
	orderValues  = "?, ?, ?, ?, ?, ?, ?, ?, ?, ?"

	insertKeyless = "INSERT INTO orders (" + orderColumns + ") VALUES (" + orderValues + ")"
	insertKeyed   = "INSERT INTO orders (" + orderColumns + ", key, key_expires_at, key_enforced) VALUES (" + orderValues + ", ?, ?, 1)"
	selectOrders  = "SELECT id, " + orderColumns + " FROM orders"
	selectOrder   = selectOrders + " WHERE id = ? AND tenant = ?"

	// The last condition lets SQLite use the partial index.
	byReference = " INDEXED BY orders_by_reference WHERE tenant = ? AND reference = ? AND reference <> ''"

	// max is NULL if either side is, so a tenant that was ever ordinary is never pruned.
	addToLedger = `INSERT INTO tenants (name, prune_at, orders, total_cents) VALUES (?, ?, 1, ?)
		ON CONFLICT DO UPDATE SET orders = orders + 1, total_cents = total_cents + excluded.total_cents,
			prune_at = max(prune_at, excluded.prune_at)`
)

// InsertKeyless stores an order and adds it to the ledger, without its key. UniqueReference holds.
func InsertKeyless(tx *database.Tx, p orders.Placement) (orders.Placed, error) {
	switch known, err := knownReference(tx, p); {
	case err != nil:
		return orders.Placed{}, err
	case known != 0:
		return replay(tx.QueryRow(selectOrder, known, p.Draft.Tenant))
	}
	now := database.Now()
	id, err := tx.Insert(insertKeyless, columns(p, now)...)
	if err != nil {
		return orders.Placed{}, err
	}
	return created(tx, p, id, now)
}

// Repeat answers a placement whose key the order of this id holds.
func (db *DB) Repeat(ctx context.Context, id int64, p orders.Placement) (orders.Placed, error) {
	return repeat(db.QueryRow(ctx, selectOrder, id, p.Draft.Tenant), p)
}

// columns gives the values of orderColumns.
func columns(p orders.Placement, now time.Time) []any {
	d := p.Draft
	return []any{d.Tenant, string(p.Status), d.AmountCents, d.Quantity, d.Synthetic,
		int64(p.Intent), now.UnixMicro(), database.EncodeOrigin(p.Origin), d.Reference, d.Book}
}

// created adds a new order to its tenant's ledger, and returns it.
func created(tx *database.Tx, p orders.Placement, id int64, now time.Time) (orders.Placed, error) {
	_, err := tx.Exec(addToLedger, p.Draft.Tenant, database.OptionalTime(p.PruneAt), p.Draft.AmountCents)
	order := shop.Order{ID: shop.OrderID(id), Draft: p.Draft, Intent: p.Intent, Status: p.Status, CreatedAt: now}
	return orders.Placed{Outcome: shop.Created, Order: order, Origin: p.Origin}, err
}

// knownReference returns the id of the order that UniqueReference replays, or 0.
func knownReference(tx *database.Tx, p orders.Placement) (int64, error) {
	if !p.UniqueReference || p.Draft.Reference == "" {
		return 0, nil
	}
	return database.ScanID(tx.QueryRow("SELECT id FROM orders"+byReference+" ORDER BY id LIMIT 1", p.Draft.Tenant, p.Draft.Reference))
}

// repeat replays the order in row if the placement asks for the same, and refuses it otherwise.
func repeat(row database.Row, p orders.Placement) (orders.Placed, error) {
	placed, err := replay(row)
	if err == nil && placed.Order.Draft != p.Draft {
		placed.Outcome = shop.Refused
	}
	return placed, err
}

// replay reads a row of selectOrders.
func replay(row database.Row) (orders.Placed, error) {
	var (
		o         shop.Order
		createdAt int64
		origin    []byte
	)
	err := row.Scan((*int64)(&o.ID), &o.Tenant, (*string)(&o.Status), &o.AmountCents, &o.Quantity, &o.Synthetic,
		&o.Intent, &createdAt, &origin, &o.Reference, &o.Book)
	if errors.Is(err, sql.ErrNoRows) {
		err = orders.ErrNotFound
	}
	if err != nil {
		return orders.Placed{}, err
	}
	o.CreatedAt = database.Time(createdAt)
	return orders.Placed{Outcome: shop.Replayed, Order: o, Origin: database.DecodeOrigin(origin)}, nil
}
