package database

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/retrylab/retrylab/internal/fault"
)

// stalled holds the writer inside a transaction, so that a test decides what queues up behind it.
type stalled struct {
	t       *testing.T
	db      *DB
	resume  func()
	answers []chan error
}

func block(t *testing.T, db *DB) *stalled {
	entered, resumed := make(chan struct{}), make(chan struct{})
	enter := sync.OnceFunc(func() { close(entered) })
	s := &stalled{t: t, db: db, resume: sync.OnceFunc(func() { close(resumed) })}
	t.Cleanup(s.resume)
	go func() {
		_ = db.Write(t.Context(), func(*Tx) error {
			enter()
			<-resumed
			return nil
		})
	}()
	<-entered
	return s
}

func (s *stalled) queue(ctx context.Context, halt fault.Point, apply func(*Tx) error) {
	answer := make(chan error, 1)
	s.answers = append(s.answers, answer)
	go func() { answer <- s.db.WriteAndHalt(ctx, halt, apply) }()
	eventually(s.t, "the write is queued", func() bool { return len(s.db.writer.queue) == len(s.answers) })
}

func (s *stalled) finish() []error {
	s.resume()
	errs := make([]error, len(s.answers))
	for i, answer := range s.answers {
		errs[i] = <-answer
	}
	return errs
}

func (s *stalled) expect(want ...error) {
	s.t.Helper()
	for i, err := range s.finish() {
		if !errors.Is(err, want[i]) {
			s.t.Errorf("write %d gave %v, want %v", i, err, want[i])
		}
	}
}

func TestWriterIsDurableAndOnWAL(t *testing.T) {
	var mode, synchronous string
	must(t, opened(t, newPath(t), notes()).Write(t.Context(), func(tx *Tx) error {
		return tx.QueryRow("SELECT * FROM pragma_journal_mode, pragma_synchronous").Scan(&mode, &synchronous)
	}))
	if full := "2"; mode != "wal" || synchronous != full {
		t.Errorf("journal_mode is %s and synchronous %s", mode, synchronous)
	}
}

func TestQueuedWritesShareATransactionUpToTheGroupSize(t *testing.T) {
	config := notes()
	config.GroupSize = 3
	db := opened(t, newPath(t), config)
	s := block(t, db)
	for range 6 {
		s.queue(t.Context(), "", func(tx *Tx) error {
			var committed string
			err := db.QueryRow(t.Context(), "SELECT count(*) FROM notes").Scan(&committed)
			return errors.Join(err, note(committed)(tx))
		})
	}
	must(t, errors.Join(s.finish()...))
	expectBodies(t, db, "0 0 2 2 2 5")
}

func TestFailedWriteIsUndoneAndSparesItsNeighbours(t *testing.T) {
	db, failure := opened(t, newPath(t), notes()), errors.New("failed halfway")
	s := block(t, db)
	s.queue(t.Context(), "", note("before"))
	s.queue(t.Context(), "", func(tx *Tx) error { return errors.Join(note("half")(tx), failure) })
	s.queue(t.Context(), fault.AfterCommit, func(*Tx) error { return failure })
	s.queue(t.Context(), "", note("after"))
	s.expect(nil, failure, failure, nil)
	expectBodies(t, db, "before after")
}

func TestWriteThatFailsTheCommitSparesItsNeighbours(t *testing.T) {
	db := opened(t, newPath(t), notes())
	_, err := db.writer.tx.conn.ExecContext(t.Context(),
		"PRAGMA foreign_keys = on; CREATE TABLE links (note REFERENCES notes DEFERRABLE INITIALLY DEFERRED)")
	must(t, err)
	s := block(t, db)
	s.queue(t.Context(), "", note("before"))
	s.queue(t.Context(), "", statement("INSERT INTO links VALUES (404)"))
	s.queue(t.Context(), "", note("after"))
	if errs := s.finish(); errs[0] != nil || !hasCode(errs[1], sqlite3.SQLITE_CONSTRAINT) || errs[2] != nil {
		t.Errorf("the writes gave %v", errs)
	}
	expectBodies(t, db, "before after")
}

func TestFullDatabaseFailsOnlyWhatDoesNotFitAndResumes(t *testing.T) {
	db, large := opened(t, newPath(t), notes()), note(strings.Repeat("x", 1<<20))
	must(t, db.Write(t.Context(), statement("PRAGMA max_page_count = 64")))
	s := block(t, db)
	s.queue(t.Context(), "", note("before"))
	s.queue(t.Context(), "", large)
	s.queue(t.Context(), "", note("after"))
	if errs := s.finish(); errs[0] != nil || !hasCode(errs[1], sqlite3.SQLITE_FULL) || errs[2] != nil {
		t.Errorf("the writes gave %v", errs)
	}
	expectBodies(t, db, "before after")
	must(t, db.Write(t.Context(), statement("PRAGMA max_page_count = 100000")))
	must(t, db.Write(t.Context(), large))
	expect(t, db, "SELECT count(*) FROM notes", 3)
}

func TestQueuedWriteCommitsThoughItsCallerLeaves(t *testing.T) {
	db := opened(t, newPath(t), notes())
	ctx, leave := context.WithCancel(t.Context())
	s := block(t, db)
	s.queue(ctx, "", note("kept"))
	leave()
	s.expect(nil)
	expectBodies(t, db, "kept")
}

func TestFullQueueHoldsCallersBackUntilTheyGiveUp(t *testing.T) {
	db, late := opened(t, newPath(t), notes()), errors.New("too late")
	s := block(t, db)
	var queued sync.WaitGroup
	for range queueSize {
		queued.Go(func() { _ = db.Write(t.Context(), note("queued")) })
	}
	eventually(t, "the queue is full", func() bool { return len(db.writer.queue) == queueSize })
	ctx, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, late)
	defer cancel()
	if err := db.Write(ctx, note("abandoned")); !errors.Is(err, late) {
		t.Errorf("Write = %v, want the context's cause", err)
	}
	s.resume()
	queued.Wait()
	expect(t, db, "SELECT count(*) FROM notes", queueSize)
}

func TestHaltAnswersEveryWriteTruly(t *testing.T) {
	for halt, want := range map[fault.Point]string{fault.BeforeCommit: "before", fault.AfterCommit: "before halting"} {
		path := newPath(t)
		db := opened(t, path, notes())
		s := block(t, db)
		s.queue(t.Context(), "", note("before"))
		s.queue(t.Context(), halt, note("halting"))
		s.queue(t.Context(), "", note("behind"))
		s.queue(t.Context(), halt, note("halting too"))
		s.expect(nil, nil, fault.ErrHalted, fault.ErrHalted)
		for range 2 * queueSize {
			if err := db.Write(t.Context(), note("later")); !errors.Is(err, fault.ErrHalted) {
				t.Fatalf("after the halt, Write = %v", err)
			}
		}
		expectBodies(t, db, want)
		must(t, db.Close())
		expectBodies(t, opened(t, path, notes()), want)
	}
}

func TestHaltBeforeCommitHoldsItsTransactionOpenUntilClose(t *testing.T) {
	path := newPath(t)
	db, other := opened(t, path, notes()), opened(t, path, notes())
	must(t, db.WriteAndHalt(t.Context(), fault.BeforeCommit, note("uncommitted")))
	answer := make(chan error, 1)
	go func() { answer <- other.Write(t.Context(), note("waited")) }()
	select {
	case err := <-answer:
		t.Fatalf("another writer got past the open transaction: %v", err)
	case <-time.After(100 * time.Millisecond):
	}
	must(t, db.Close())
	must(t, <-answer)
	expectBodies(t, other, "waited")
}

func TestCloseLeavesNoCallerBlockedAndConfirmsOnlyWhatIsStored(t *testing.T) {
	path := newPath(t)
	db := opened(t, path, notes())
	var (
		writing   sync.WaitGroup
		confirmed [32]int
	)
	for i := range confirmed {
		writing.Go(func() {
			err := db.Write(t.Context(), note(""))
			for ; err == nil; err = db.Write(t.Context(), note("")) {
				confirmed[i]++
			}
			if !errors.Is(err, ErrClosed) {
				t.Errorf("Write = %v, want ErrClosed", err)
			}
		})
	}
	must(t, db.Write(t.Context(), note("")))
	must(t, db.Close())
	writing.Wait()
	total := 1
	for _, n := range confirmed {
		total += n
	}
	expect(t, opened(t, path, notes()), "SELECT count(*) FROM notes", total)
}
