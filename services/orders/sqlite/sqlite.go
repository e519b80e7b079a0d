// Package sqlite keeps orders in a SQLite file. Its DB is the atomic store.
package sqlite

import (
	"context"
	"embed"

	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/services/orders"
)

//go:embed migrations
var migrations embed.FS

// DB is an open orders database.
type DB struct{ *database.DB }

var (
	_ orders.Store   = (*DB)(nil)
	_ orders.Records = (*DB)(nil)
)

func config() database.Config {
	const applicationID = 0x524c4f52 // "RLOR"
	return database.Config{Table: "orders", ApplicationID: applicationID, Migrations: migrations}
}

// Open opens the database at path, as database.Open describes.
func Open(ctx context.Context, path string) (*DB, error) { return open(ctx, path, config()) }

func open(ctx context.Context, path string, config database.Config) (*DB, error) {
	file, err := database.Open(ctx, path, config)
	if err != nil {
		return nil, err
	}
	return &DB{file}, nil
}
