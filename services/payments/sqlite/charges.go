package sqlite

import (
	"context"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/services/payments"
)

const (
	chargeColumns = "order_id, amount_cents, intent, created_at, origin"
	insertCharge  = "INSERT INTO charges (tenant, key, key_expires_at, " + chargeColumns + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
	selectCharges = "SELECT id, " + chargeColumns + " FROM charges"

	// max is NULL if either side is, so a tenant that was ever ordinary is never pruned.
	noteTenant = `INSERT INTO tenants (name, prune_at) VALUES (?, ?)
		ON CONFLICT DO UPDATE SET prune_at = max(prune_at, excluded.prune_at)`
)

// Charge commits the charge and its key together, under a unique index.
func (db *DB) Charge(ctx context.Context, r payments.Request) (payments.Charged, error) {
	var charged payments.Charged
	var lookup tracing.Lookup
	err := db.Write(ctx, func(tx *database.Tx) (err error) {
		charged, err = chargeOnce(tx, r)
		lookup = tracing.LookedUp(charged.Outcome != shop.Created)
		return err
	})
	if err != nil {
		return payments.Charged{}, err
	}
	lookup.Record(ctx)
	if !lookup.Found {
		tracing.Committed(ctx, tracing.ChargeCommit, tracing.KeyCommit)
	}
	return charged, nil
}

func chargeOnce(tx *database.Tx, r payments.Request) (payments.Charged, error) {
	now := database.Now()
	id, inserted, err := tx.InsertOnce(database.Key{Tenant: r.Tenant, Text: r.Key}, insertCharge,
		r.Tenant, r.Key, now.Add(shop.KeyTTL).UnixMicro(),
		int64(r.Draft.Order), r.Draft.AmountCents, int64(r.Intent), now.UnixMicro(), database.EncodeOrigin(r.Origin))
	if err != nil {
		return payments.Charged{}, err
	}
	if !inserted {
		earlier, err := replay(tx.QueryRow(selectCharges+" WHERE id = ?", id))
		if earlier.Charge.ChargeDraft != r.Draft {
			earlier.Outcome = shop.Refused
		}
		return earlier, err
	}
	_, err = tx.Exec(noteTenant, r.Tenant, database.OptionalTime(r.PruneAt))
	charge := shop.Charge{ID: shop.ChargeID(id), ChargeDraft: r.Draft, Intent: r.Intent, CreatedAt: now}
	return payments.Charged{Outcome: shop.Created, Charge: charge, Origin: r.Origin}, err
}

// List returns a page of the tenant's charges, oldest first.
func (db *DB) List(ctx context.Context, tenant string, after shop.ChargeID, limit int) (shop.ChargePage, error) {
	found, more, err := database.Page(ctx, db.DB, limit, func(row database.Row) (shop.Charge, int, error) {
		charged, err := replay(row)
		return charged.Charge, 0, err
	}, selectCharges+" INDEXED BY charges_by_tenant WHERE tenant = ? AND id > ?", tenant, int64(after))
	page := shop.ChargePage{Charges: found}
	if more {
		page.Next = found[len(found)-1].ID
	}
	return page, err
}

// replay reads a row of selectCharges.
func replay(row database.Row) (payments.Charged, error) {
	var (
		c         shop.Charge
		createdAt int64
		origin    []byte
	)
	err := row.Scan((*int64)(&c.ID), (*int64)(&c.Order), &c.AmountCents, &c.Intent, &createdAt, &origin)
	c.CreatedAt = database.Time(createdAt)
	return payments.Charged{Outcome: shop.Replayed, Charge: c, Origin: database.DecodeOrigin(origin)}, err
}
