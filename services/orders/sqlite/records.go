package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/services/orders"
)

// Get returns one of the tenant's orders, or orders.ErrNotFound.
func (db *DB) Get(ctx context.Context, tenant string, id shop.OrderID) (shop.Order, error) {
	placed, err := replay(db.QueryRow(ctx, selectOrder, int64(id), tenant))
	return placed.Order, err
}

// Origin returns the span that created one of the tenant's orders, or orders.ErrNotFound.
func (db *DB) Origin(ctx context.Context, tenant string, id shop.OrderID) (trace.SpanContext, error) {
	placed, err := replay(db.QueryRow(ctx, selectOrder, int64(id), tenant))
	return placed.Origin, err
}

// List returns a page of the tenant's orders, oldest first.
func (db *DB) List(ctx context.Context, q orders.Query) (shop.OrderPage, error) {
	query, args := listQuery(q)
	found, more, err := database.Page(ctx, db.DB, q.Limit, func(row database.Row) (shop.Order, int, error) {
		placed, err := replay(row)
		o := placed.Order
		return o, len(o.Tenant) + sizeInJSON(o.Book) + sizeInJSON(o.Reference), err
	}, query, args...)
	page := shop.OrderPage{Orders: found}
	if more {
		page.Next = found[len(found)-1].ID
	}
	return page, err
}

// sizeInJSON is at least what a text takes in an answer, where one byte can become six.
func sizeInJSON(text string) int {
	size := len(text)
	for _, r := range text {
		if r < ' ' || strings.ContainsRune("\"\\<>&\u2028\u2029", r) {
			size += len(`u003c`)
		}
	}
	return size
}

// listQuery names its index, so that no choice of the planner's can make a page scan the table.
func listQuery(q orders.Query) (query string, args []any) {
	switch {
	case q.Reference != "":
		query, args = byReference, []any{q.Tenant, q.Reference}
	case q.Status == shop.Pending:
		query, args = " INDEXED BY orders_pending WHERE tenant = ? AND status = 'pending'", []any{q.Tenant}
	default:
		query, args = " INDEXED BY orders_by_tenant WHERE tenant = ?", []any{q.Tenant}
	}
	if q.Status != "" {
		query, args = query+" AND status = ?", append(args, string(q.Status))
	}
	return selectOrders + query + " AND id > ?", append(args, int64(q.After))
}

// Ledger returns the tenant's running total, which is zero for a tenant with no orders.
func (db *DB) Ledger(ctx context.Context, tenant string) (shop.Ledger, error) {
	var ledger shop.Ledger
	err := db.QueryRow(ctx, "SELECT orders, total_cents FROM tenants WHERE name = ?", tenant).
		Scan(&ledger.Orders, &ledger.TotalCents)
	if errors.Is(err, sql.ErrNoRows) {
		return shop.Ledger{}, nil
	}
	return ledger, err
}

// MarkPaid sets the status of one of the tenant's orders, or returns orders.ErrNotFound.
func (db *DB) MarkPaid(ctx context.Context, tenant string, id shop.OrderID) error {
	var changed int64
	err := db.Write(context.WithoutCancel(ctx), func(tx *database.Tx) error {
		result, err := tx.Exec("UPDATE orders SET status = 'paid' WHERE id = ? AND tenant = ?", int64(id), tenant)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	if err == nil && changed == 0 {
		return orders.ErrNotFound
	}
	return err
}
