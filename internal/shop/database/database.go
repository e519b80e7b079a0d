// Package database is what the SQLite files of orders and payments share: opening and migrating,
// one writer that commits in groups, idempotency keys, and the sweep that keeps a file from growing.
package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	defaultGroupSize  = 256
	defaultSweepEvery = 5 * time.Second
	defaultLogSize    = 16 << 20
)

// Config describes one kind of database.
type Config struct {
	// Table holds the tenants' rows and names the kind in errors. It has the columns id, tenant,
	// key and key_expires_at, and a unique index TABLE_by_key. Beside it stands the table tenants,
	// with name and prune_at.
	Table string
	// ApplicationID marks a file as this kind.
	ApplicationID int32
	// Migrations holds goose's SQL files in the folder migrations.
	Migrations fs.FS
	// GroupSize is the most writes in one transaction. Zero means 256.
	GroupSize int
	// SweepEvery is the pause between sweeps. Zero means 5 seconds.
	SweepEvery time.Duration
	// LogSize is the size in bytes at which the write-ahead log is copied into the file. Zero means 16 MiB.
	LogSize int64
}

// DB is an open database. Other processes may have the same file open.
type DB struct {
	table   string
	readers *sql.DB
	writer  *writer
	health  healthLog
	close   func() error
}

// Open creates or migrates the file at path, whose folder must exist. It refuses a file that is
// corrupt, of another kind or from a newer release, and does not change it. ctx limits only the opening.
func Open(ctx context.Context, path string, config Config) (_ *DB, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s database %s: %w", config.Table, path, err)
		}
	}()
	// Processes that start together open the file in turn: goose has no lock for SQLite.
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := prepare(ctx, path, config); err != nil {
		return nil, err
	}
	readers, err := openReaders(ctx, path)
	if err != nil {
		return nil, err
	}
	logSize := cmp.Or(config.LogSize, defaultLogSize)
	tx, err := newTx(ctx, path, config.Table, logSize)
	if err != nil {
		return nil, errors.Join(err, readers.Close())
	}

	wal := walLimiter{path: path + "-wal", limit: 2 * logSize}
	db := &DB{table: config.Table, readers: readers, writer: newWriter(tx, wal, cmp.Or(config.GroupSize, defaultGroupSize))}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { db.writer.run(background) })
	running.Go(func() { db.keepSweeping(background, cmp.Or(config.SweepEvery, defaultSweepEvery)) })
	db.close = sync.OnceValue(func() error {
		stop()
		running.Wait()
		// The last connection to close copies the write-ahead log into the file, which only the writer's can do.
		return errors.Join(readers.Close(), tx.close())
	})
	return db, nil
}

// Close lets the transaction at work commit, and fails the writes behind it with ErrClosed.
func (db *DB) Close() error { return db.close() }
