package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pressly/goose/v3"
	sqlite3 "modernc.org/sqlite/lib"
)

// The reasons for which Open refuses a file.
var (
	ErrCorrupt = errors.New("the file is corrupt; restore it, or move it away to start empty")
	ErrForeign = errors.New("the file holds something else; move it away or choose another data folder")
	ErrNewer   = errors.New("a newer release wrote the file; upgrade, or choose another data folder")
)

// prepare leaves a sound database of the latest format at path.
func prepare(ctx context.Context, path string, config Config) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && info.Size() == 0) {
		return create(ctx, path, config)
	}
	if err != nil {
		return err
	}
	// This connection is read-only: closing any other would copy a leftover log into the file.
	err = using(path, forReading, func(db *sql.DB) error { return inspect(ctx, db, config) })
	switch {
	case hasCode(err, sqlite3.SQLITE_CORRUPT), hasCode(err, sqlite3.SQLITE_NOTADB):
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	case err != nil:
		return err
	}
	return using(path, forMigrating, func(db *sql.DB) error { return migrate(ctx, db, config) })
}

// create builds the database under another name, so that a crash never leaves half of one at path.
func create(ctx context.Context, path string, config Config) error {
	draft := path + ".new"
	// SQLite would apply the log of a deleted database to the new one.
	for _, leftover := range []string{draft, path + "-wal", path + "-shm"} {
		if err := os.Remove(leftover); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	err := using(draft, forDrafting, func(db *sql.DB) error {
		if err := migrate(ctx, db, config); err != nil {
			return err
		}
		// The last two each commit, which syncs all that came before.
		_, err := db.ExecContext(ctx, fmt.Sprintf(
			"PRAGMA synchronous = full; PRAGMA application_id = %d; PRAGMA journal_mode = wal", config.ApplicationID))
		return err
	})
	if err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func inspect(ctx context.Context, db *sql.DB, config Config) error {
	var id int32
	if err := db.QueryRowContext(ctx, "PRAGMA application_id").Scan(&id); err != nil {
		return err
	}
	if id != config.ApplicationID {
		return ErrForeign
	}
	var verdict string
	if err := db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%w: %q", ErrCorrupt, verdict)
	}
	migrations, err := provider(db, config)
	if err != nil {
		return err
	}
	format, known, err := migrations.GetVersions(ctx)
	if err == nil && format > known {
		return fmt.Errorf("%w: its format is %d, and this release reads up to %d", ErrNewer, format, known)
	}
	return err
}

func migrate(ctx context.Context, db *sql.DB, config Config) error {
	migrations, err := provider(db, config)
	if err == nil {
		_, err = migrations.Up(ctx)
	}
	return err
}

func provider(db *sql.DB, config Config) (*goose.Provider, error) {
	files, err := fs.Sub(config.Migrations, "migrations")
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectSQLite3, db, files, goose.WithDisableGlobalRegistry(true))
}

func using(path string, as role, use func(*sql.DB) error) error {
	db, err := connect(path, as)
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}
