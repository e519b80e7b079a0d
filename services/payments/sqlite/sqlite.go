// Package sqlite keeps charges in a SQLite file.
package sqlite

import (
	"context"
	"embed"

	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/services/payments"
)

//go:embed migrations
var migrations embed.FS

// DB is an open payments database.
type DB struct {
	file *database.DB
}

var _ payments.Store = (*DB)(nil)

// Open opens the database at path, as database.Open describes.
func Open(ctx context.Context, path string) (*DB, error) {
	const applicationID = 0x524c5041 // "RLPA"
	file, err := database.Open(ctx, path, database.Config{Table: "charges", ApplicationID: applicationID, Migrations: migrations})
	if err != nil {
		return nil, err
	}
	return &DB{file}, nil
}

// Close ends the writer and closes the file.
func (db *DB) Close() error { return db.file.Close() }

// Prune removes all of a round's tenant. It leaves an ordinary tenant alone.
func (db *DB) Prune(ctx context.Context, tenant string) error { return db.file.Prune(ctx, tenant) }

// File is the database beneath.
func (db *DB) File() *database.DB { return db.file }
