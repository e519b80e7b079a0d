package database

import (
	"database/sql"
	"os"
	"testing"
	"time"
)

func logSize(t *testing.T, path string) int64 {
	info, err := os.Stat(path + "-wal")
	must(t, err)
	return info.Size()
}

// reading holds a snapshot until the rows are closed.
func reading(t *testing.T, db *DB) *sql.Rows {
	rows, err := db.Query(t.Context(), "SELECT name FROM sqlite_schema")
	must(t, err)
	must(t, rows.Err())
	return rows
}

func TestLogStaysLevelThoughReadersAlwaysOverlap(t *testing.T) {
	path, config := newPath(t), notes()
	config.LogSize = 64 << 10
	db := opened(t, path, config)
	done, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for earlier := reading(t, db); ; {
			later := reading(t, db)
			_ = earlier.Close()
			earlier = later
			select {
			case <-time.After(time.Millisecond):
			case <-done:
				_ = later.Close()
				return
			}
		}
	}()
	var largest int64
	for range 300 { // over 5 MiB of log in all
		must(t, db.Write(t.Context(), manyNotes("acme", 5, time.Now())))
		largest = max(largest, logSize(t, path))
	}
	close(done)
	<-ended
	if largest > 16*config.LogSize {
		t.Errorf("the log grew to %d bytes", largest)
	}
}

func TestReaderThatNeverEndsDoesNotStopTheWriter(t *testing.T) {
	path, config := newPath(t), notes()
	config.LogSize = 64 << 10
	db := opened(t, path, config)
	rows := reading(t, db)
	for logSize(t, path) < 5*config.LogSize {
		must(t, db.Write(t.Context(), note("")))
	}
	must(t, rows.Close())
	eventually(t, "the log has shrunk", func() bool {
		must(t, db.Write(t.Context(), note("")))
		return logSize(t, path) <= 2*config.LogSize
	})
}
