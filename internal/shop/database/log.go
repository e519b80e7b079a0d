package database

import (
	"context"
	"os"
	"time"
)

// readerWait is how long the writer pauses for readers to leave an overgrown log.
const readerWait = 250 * time.Millisecond

// walLimiter bounds the write-ahead log. SQLite's own checkpoint never waits for a reader, so while
// reads keep overlapping it cannot start the log over.
type walLimiter struct {
	path  string
	limit int64
	// stuckAt is the size at which a reader last stayed for longer than the pause. The next pause comes only
	// once the log has grown by another limit, or that reader would slow every commit.
	stuckAt int64
}

// trim empties the log if it is over its limit. No transaction may be open.
func (l *walLimiter) trim(ctx context.Context, tx *Tx) {
	info, err := os.Stat(l.path)
	if err != nil {
		return
	}
	if info.Size() < l.stuckAt {
		l.stuckAt = 0
	}
	if info.Size() <= l.stuckAt+l.limit {
		return
	}
	l.stuckAt = info.Size()
	for deadline := time.Now().Add(readerWait); ctx.Err() == nil && time.Now().Before(deadline); {
		var blocked bool
		if tx.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, new(int), new(int)) != nil || !blocked {
			return
		}
		time.Sleep(time.Millisecond) // SQLite does not wait while another process checkpoints
	}
}
