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
type DB struct{ *database.DB }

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
