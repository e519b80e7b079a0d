package database

import (
	"context"
	"errors"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
)

// ErrClosed is what a write gets once the database is closed.
var ErrClosed = errors.New("the database is closed")

// Write has the writer run apply in a transaction, and returns nil once that is durable.
// It waits for a place in the queue until ctx ends; from then on ctx does not count.
//
// apply runs on the writer's goroutine. It runs again if a neighbour's failure undoes the
// transaction, so it must change nothing outside it but its own result.
func (db *DB) Write(ctx context.Context, apply func(*Tx) error) error {
	return db.WriteAndHalt(ctx, "", apply)
}

// WriteAndHalt is Write, but with a point it then stops the writer for good, as a crash there would.
// All writes still queued or yet to come get fault.ErrHalted. At fault.BeforeCommit the transaction
// stays open, with the write's rows in it. A write that fails halts nothing.
func (db *DB) WriteAndHalt(ctx context.Context, halt fault.Point, apply func(*Tx) error) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	began := time.Now()
	defer func() { db.health.record(began, err) }()
	w := db.writer
	job := &job{apply: apply, halt: halt, done: make(chan error, 1)}
	select {
	case w.queue <- job:
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-w.stopped:
		return w.whyStopped
	}
	select {
	case err := <-job.done:
		return err
	case <-w.stopped:
	}
	// The writer answers every job that it has run before it stops.
	if len(job.done) > 0 {
		return <-job.done
	}
	return w.whyStopped
}
