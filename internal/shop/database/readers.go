package database

import (
	"context"
	"database/sql"
	"errors"
)

const maxReaders = 4

// openReaders opens all of the pool's connections now: a service whose callers have taken every
// file descriptor must still be able to read.
func openReaders(ctx context.Context, path string) (*sql.DB, error) {
	pool, err := connect(path, forReading)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(maxReaders)
	pool.SetMaxIdleConns(maxReaders)
	if err := fill(ctx, pool); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return pool, nil
}

func fill(ctx context.Context, pool *sql.DB) error {
	for range maxReaders {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }() // held until then, so that the next is another
		// SQLite opens the log only at a connection's first read.
		if _, err := conn.ExecContext(ctx, "PRAGMA schema_version"); err != nil {
			return err
		}
	}
	return nil
}

// Query reads what is committed. It never waits for the writer. The end of ctx does not interrupt
// it: every read is short, and an interrupted connection would be closed.
func (db *DB) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return db.readers.QueryContext(context.WithoutCancel(ctx), query, args...)
}

// QueryRow is Query for one row.
func (db *DB) QueryRow(ctx context.Context, query string, args ...any) Row {
	return db.readers.QueryRowContext(context.WithoutCancel(ctx), query, args...)
}
