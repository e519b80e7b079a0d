package database

import (
	"context"

	"github.com/retrylab/retrylab/internal/fault"
)

const queueSize = 1024

type job struct {
	apply func(*Tx) error
	halt  fault.Point // empty for a write that does not halt
	done  chan error
}

// writer commits whatever has queued up in one transaction, so that many writes share one sync.
type writer struct {
	tx        *Tx
	wal       walLimiter
	groupSize int
	queue     chan *job
	group     []*job // the jobs of the open transaction
	held      *job   // a halting job, taken from the queue and waiting for the group before it

	stopped    chan struct{}
	whyStopped error // set before stopped is closed
}

func newWriter(tx *Tx, wal walLimiter, groupSize int) *writer {
	return &writer{tx: tx, wal: wal, groupSize: groupSize, queue: make(chan *job, queueSize), stopped: make(chan struct{})}
}

func (w *writer) run(ctx context.Context) {
	defer close(w.stopped)
	for {
		first := w.await(ctx)
		switch {
		case first == nil:
			w.whyStopped = ErrClosed
			return
		case first.halt == "":
			w.commitGroup(ctx, first)
			w.wal.trim(ctx, w.tx)
		case w.commitAlone(ctx, first) == nil:
			w.whyStopped = fault.ErrHalted
			return
		}
	}
}

// await returns the next job, or nil once ctx has ended.
func (w *writer) await(ctx context.Context) *job {
	if ctx.Err() != nil {
		return nil
	}
	if held := w.held; held != nil {
		w.held = nil
		return held
	}
	select {
	case next := <-w.queue:
		return next
	case <-ctx.Done():
		return nil
	}
}

// grow adds a queued job to the group, and reports whether there was one that may join.
func (w *writer) grow() bool {
	if len(w.group) == w.groupSize || w.held != nil || len(w.queue) == 0 {
		return false
	}
	next := <-w.queue
	if next.halt != "" {
		w.held = next
		return false
	}
	w.group = append(w.group, next)
	return true
}

func (w *writer) commitGroup(ctx context.Context, first *job) {
	w.group = []*job{first}
	err := w.tx.begin(ctx)
	if err != nil {
		for w.grow() { // these have waited for the same lock
		}
	} else if err = w.applyGroup(); err != nil {
		w.tx.rollback()
		if len(w.group) > 1 {
			// Failures are rare, so finding the one at fault is cheaper than a savepoint for every job.
			for _, job := range w.group {
				_ = w.commitAlone(ctx, job)
			}
			return
		}
	}
	for _, job := range w.group {
		job.done <- err
	}
}

// applyGroup takes in jobs as it goes, so those that arrive meanwhile share the commit.
func (w *writer) applyGroup() error {
	for more := true; more; more = w.grow() {
		if err := w.group[len(w.group)-1].apply(w.tx); err != nil {
			return err
		}
	}
	return w.tx.commit()
}

// commitAlone gives a job a transaction of its own, and returns the answer that it gave the job.
func (w *writer) commitAlone(ctx context.Context, job *job) error {
	err := w.tx.begin(ctx)
	if err == nil {
		err = job.apply(w.tx)
	}
	if err == nil && job.halt != fault.BeforeCommit {
		err = w.tx.commit()
	}
	if err != nil {
		w.tx.rollback()
	}
	job.done <- err
	return err
}
