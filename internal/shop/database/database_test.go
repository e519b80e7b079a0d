package database

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func notes() Config {
	return Config{Table: "notes", ApplicationID: 7, Migrations: os.DirFS("testdata"), SweepEvery: time.Hour}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "notes.db") }

func opened(t *testing.T, path string, config Config) *DB {
	t.Helper()
	db, err := Open(t.Context(), path, config)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func statement(query string, args ...any) func(*Tx) error {
	return func(tx *Tx) error {
		_, err := tx.Exec(query, args...)
		return err
	}
}

func note(body string) func(*Tx) error { return statement("INSERT INTO notes (body) VALUES (?)", body) }

// manyNotes inserts n notes of 200 bytes, each with a key.
func manyNotes(tenant string, n int, keysExpire time.Time) func(*Tx) error {
	return statement(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO notes (tenant, key, key_expires_at, body) SELECT ?, hex(randomblob(16)), ?, hex(randomblob(100)) FROM n`,
		n, tenant, keysExpire.UnixMicro())
}

func expect[T comparable](t *testing.T, db *DB, query string, want T) {
	t.Helper()
	var got T
	must(t, db.QueryRow(t.Context(), query).Scan(&got))
	if got != want {
		t.Errorf("%s gave %v, want %v", query, got, want)
	}
}

func expectBodies(t *testing.T, db *DB, want string) {
	t.Helper()
	expect(t, db, "SELECT coalesce(group_concat(body, ' ' ORDER BY id), '') FROM notes", want)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until", what)
		}
	}
}
