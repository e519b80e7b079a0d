package database

import (
	"errors"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/retrylab/retrylab/internal/report/stall"
)

// Health is how the writes have gone since the database was opened.
type Health struct {
	// Failures are those of the file or the disk, and LastError the latest one's text.
	Failures  int
	LastError string
	// Slow writes include their wait in the queue.
	Slow []stall.Stall
}

type healthLog struct {
	slow stall.Log

	mu        sync.Mutex
	failures  int
	lastError string
}

func (h *healthLog) record(began time.Time, err error) {
	h.slow.Record(began)
	if _, fromSQLite := errors.AsType[*sqlite.Error](err); fromSQLite && !hasCode(err, sqlite3.SQLITE_CONSTRAINT) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.failures, h.lastError = h.failures+1, err.Error()
	}
}

// Health lets a round tell a failing or slow disk from a lane's own faults.
func (db *DB) Health() Health {
	h := &db.health
	h.mu.Lock()
	defer h.mu.Unlock()
	return Health{Failures: h.failures, LastError: h.lastError, Slow: h.slow.All()}
}
