package database

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/timing"
)

// sweepStep is the most rows that one write of a sweep touches. Other writes go between the steps.
const sweepStep = 256

func (db *DB) keepSweeping(ctx context.Context, every time.Duration) {
	for timing.Sleep(ctx, every) == nil {
		if err := db.Sweep(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, fault.ErrHalted) {
			slog.Warn("the sweep failed and will be tried again", "database", db.table, "error", err)
		}
	}
}

// Sweep removes the tenants whose time has passed, and the keys that have expired. An open
// database does so by itself.
func (db *DB) Sweep(ctx context.Context) error {
	now := time.Now().UnixMicro()
	err := db.inSteps(ctx, func(tx *Tx) (bool, error) {
		return tx.pruneStep("prune_at <= ?", now)
	})
	if err != nil {
		return err
	}
	return db.inSteps(ctx, func(tx *Tx) (bool, error) {
		return tx.step(releaseKeys(tx.table), "key_expires_at <= ?", now)
	})
}

// Prune removes all of a round's tenant, and leaves an ordinary tenant alone. If ctx ends first,
// the sweep removes the rest when the tenant's time has passed.
func (db *DB) Prune(ctx context.Context, tenant string) error {
	return db.inSteps(ctx, func(tx *Tx) (bool, error) {
		return tx.pruneStep("name = ? AND prune_at IS NOT NULL", tenant)
	})
}

func (db *DB) inSteps(ctx context.Context, step func(*Tx) (more bool, err error)) error {
	for more := true; more; {
		err := db.Write(ctx, func(tx *Tx) (err error) {
			more, err = step(tx)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pruneStep deletes some rows of one tenant that meets the condition, and with its last rows the
// tenant. It reports whether there was such a tenant.
func (tx *Tx) pruneStep(condition string, arg any) (found bool, err error) {
	var tenant string
	err = tx.QueryRow("SELECT name FROM tenants WHERE "+condition+" LIMIT 1", arg).Scan(&tenant)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	more, err := tx.step("DELETE FROM "+tx.table+" WHERE ", "tenant = ?", tenant)
	if err == nil && !more {
		_, err = tx.Exec("DELETE FROM tenants WHERE name = ?", tenant)
	}
	return true, err
}

// step runs a statement that ends in WHERE on up to sweepStep rows that meet the condition.
func (tx *Tx) step(statement, condition string, arg any) (more bool, err error) {
	result, err := tx.Exec(statement+"id IN (SELECT id FROM "+tx.table+" WHERE "+condition+" LIMIT ?)", arg, sweepStep)
	if err != nil {
		return false, err
	}
	changed, err := result.RowsAffected()
	return changed == sweepStep, err
}
