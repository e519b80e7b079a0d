package database

import (
	"context"
	"database/sql"
	"errors"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// Key is an idempotency key within its tenant. It is stored in the row that it made.
type Key struct {
	Tenant, Text string
}

// Insert runs an INSERT and returns the new row's id.
func (tx *Tx) Insert(query string, args ...any) (int64, error) {
	result, err := tx.Exec(query, args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// InsertOnce runs an INSERT of a row that holds key, and lets the unique index decide. If another
// row holds the key, it inserts nothing and returns that row's id. An expired key is taken over.
func (tx *Tx) InsertOnce(key Key, query string, args ...any) (id int64, inserted bool, err error) {
	// ON CONFLICT DO NOTHING would use up an id on every replay.
	if id, err = tx.Insert(query, args...); !hasCode(err, sqlite3.SQLITE_CONSTRAINT_UNIQUE) {
		return id, err == nil, err
	}
	if id, err = tx.Holder(key); id != 0 || err != nil {
		return id, false, err
	}
	if _, err = tx.Exec(releaseKeys(tx.table)+"tenant = ? AND key = ?", key.Tenant, key.Text); err != nil {
		return 0, false, err
	}
	id, err = tx.Insert(query, args...)
	return id, err == nil, err
}

// Holder returns the id of the first row that holds key, or 0 if the key is new or has expired.
func (tx *Tx) Holder(key Key) (int64, error) {
	return ScanID(tx.QueryRow(selectHolder(tx.table), key.Tenant, key.Text, time.Now().UnixMicro()))
}

// Holder is Tx.Holder outside any transaction: its answer may be stale by the time it returns.
func (db *DB) Holder(ctx context.Context, key Key) (int64, error) {
	return ScanID(db.QueryRow(ctx, selectHolder(db.table), key.Tenant, key.Text, time.Now().UnixMicro()))
}

// ScanID reads a row of one id, and gives 0 if there is no row.
func ScanID(row Row) (id int64, err error) {
	if err = row.Scan(&id); errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	return id, err
}

func selectHolder(table string) string {
	return "SELECT id FROM " + table + " INDEXED BY " + table + "_by_key" +
		" WHERE tenant = ? AND key = ? AND key_expires_at > ? ORDER BY id LIMIT 1"
}

func releaseKeys(table string) string {
	return "UPDATE " + table + " SET key = NULL, key_expires_at = NULL WHERE "
}
