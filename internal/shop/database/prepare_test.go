package database

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"
)

// nextRelease is notes with one more migration.
func nextRelease(t *testing.T) Config {
	config := notes()
	config.Migrations = fstest.MapFS{
		"migrations/001_notes.sql":  {Data: read(t, "testdata/migrations/001_notes.sql")},
		"migrations/002_colour.sql": {Data: []byte("-- +goose Up\nALTER TABLE notes ADD colour TEXT DEFAULT 'red';\n")},
	}
	return config
}

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func write(t *testing.T, path string, content []byte) { must(t, os.WriteFile(path, content, 0o600)) }

// sound returns a closed database of 500 notes.
func sound(t *testing.T, config Config) []byte {
	path := newPath(t)
	db := opened(t, path, config)
	must(t, errors.Join(db.Write(t.Context(), manyNotes("acme", 500, time.Now())), db.Close()))
	return read(t, path)
}

func TestUnusableFileIsRefusedByNameAndLeftUntouched(t *testing.T) {
	good, otherKind := sound(t, notes()), notes()
	otherKind.ApplicationID++
	holed := bytes.Clone(good)
	clear(holed[len(holed)/2:][:8192])
	theirs := newPath(t)
	must(t, using(theirs, forDrafting, func(db *sql.DB) error {
		_, err := db.ExecContext(t.Context(), "CREATE TABLE recipes (name)")
		return err
	}))
	// A process that is killed leaves its latest commits, here a migration, in the log alone.
	killed := newPath(t)
	write(t, killed, good)
	must(t, opened(t, killed, notes()).Write(t.Context(), note("holds the log open")))
	opened(t, killed, nextRelease(t))

	for name, c := range map[string]struct {
		file, log []byte
		want      error
	}{
		"text":              {file: []byte("these are my notes, and no database\n"), want: ErrCorrupt},
		"cut short":         {file: good[:len(good)/2], want: ErrCorrupt},
		"with a hole":       {file: holed, want: ErrCorrupt},
		"another program's": {file: read(t, theirs), want: ErrForeign},
		"another service's": {file: sound(t, otherKind), want: ErrForeign},
		"newer":             {file: sound(t, nextRelease(t)), want: ErrNewer},
		"newer in its log":  {file: read(t, killed), log: read(t, killed+"-wal"), want: ErrNewer},
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			write(t, path, c.file)
			if c.log != nil {
				write(t, path+"-wal", c.log)
			}
			_, err := Open(t.Context(), path, notes())
			if !errors.Is(err, c.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("Open = %v, want the path and: %v", err, c.want)
			}
			if !bytes.Equal(read(t, path), c.file) || (c.log != nil && !bytes.Equal(read(t, path+"-wal"), c.log)) {
				t.Error("the file has changed")
			}
		})
	}
}

func TestOpenersAtOnceCreateOrMigrateTheFileOnce(t *testing.T) {
	older, config := newPath(t), nextRelease(t)
	write(t, older, sound(t, notes()))
	const openers = 6
	for path, before := range map[string]int{newPath(t): 0, older: 500} {
		var opening sync.WaitGroup
		for range openers {
			opening.Go(func() {
				db, err := Open(t.Context(), path, config)
				if err == nil {
					err = errors.Join(db.Write(t.Context(), note("")), db.Close())
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		opening.Wait()
		expect(t, opened(t, path, config), "SELECT count(*) FROM notes WHERE colour = 'red'", before+openers)
	}
}

func TestLeftoversOfADeletedOrUnfinishedDatabaseAreIgnored(t *testing.T) {
	earlier, path := newPath(t), newPath(t)
	must(t, opened(t, earlier, notes()).Write(t.Context(), note("deleted")))
	write(t, path+"-wal", read(t, earlier+"-wal"))
	write(t, path+".new", []byte("half a draft"))
	write(t, path, nil)
	expectBodies(t, opened(t, path, notes()), "")
}

func TestPathIsTakenLiterally(t *testing.T) {
	t.Chdir(t.TempDir())
	const path = "100%25 #1 数据&mode=memory.db"
	config := notes()
	config.Migrations = fstest.MapFS{"migrations/001_notes.sql": {Data: []byte("-- +goose Up\nCREATE TABLE notes (body);\n")}}
	db := opened(t, path, config)
	must(t, errors.Join(db.Write(t.Context(), note("a needle")), db.Close()))
	if !bytes.Contains(read(t, path), []byte("a needle")) {
		t.Error("the note is not in the file")
	}
}

func TestMissingFolderIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "notes.db")
	if _, err := Open(t.Context(), path, notes()); !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), path) {
		t.Errorf("Open = %v", err)
	}
}

func TestDatabaseOutlivesTheContextThatOpenedIt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	db, err := Open(ctx, newPath(t), notes())
	cancel()
	must(t, err)
	must(t, errors.Join(db.Write(t.Context(), note("")), db.Close()))
}
