package database

import (
	"errors"
	"os"
	"strconv"
	"testing"
	"time"
)

func round(tenant string, n int, pruneAt time.Time) func(*Tx) error {
	return func(tx *Tx) error {
		return errors.Join(
			statement("INSERT INTO tenants VALUES (?, ?)", tenant, OptionalTime(pruneAt))(tx),
			manyNotes(tenant, n, time.Now().Add(time.Hour))(tx))
	}
}

func TestOpenDatabaseSweepsExpiredKeysAndPastRoundsByItself(t *testing.T) {
	config := notes()
	config.SweepEvery = time.Millisecond
	db, now := opened(t, newPath(t), config), time.Now()
	must(t, errors.Join(
		db.Write(t.Context(), round("ordinary", 3, time.Time{})),
		db.Write(t.Context(), round("playing", 5, now.Add(time.Hour))),
		db.Write(t.Context(), round("past", 2*sweepStep, now)),
		db.Write(t.Context(), round("past too", 1, now)),
		db.Write(t.Context(), manyNotes("ordinary", 2*sweepStep+1, now))))
	eventually(t, "only the eight live keys are left", func() bool {
		var keys int
		must(t, db.QueryRow(t.Context(), "SELECT count(key) FROM notes").Scan(&keys))
		return keys == 8
	})
	expect(t, db, "SELECT count(*) FROM notes", 8+2*sweepStep+1)
	expect(t, db, "SELECT group_concat(name, ' ' ORDER BY name) FROM tenants", "ordinary playing")
}

func TestWriteWaitsForOneStepOfAPruningAtMost(t *testing.T) {
	db := opened(t, newPath(t), notes())
	must(t, db.Write(t.Context(), round("past", 4*sweepStep, time.Now())))
	s, pruned := block(t, db), make(chan error, 1)
	s.answers = append(s.answers, pruned)
	go func() { pruned <- db.Prune(t.Context(), "past") }()
	eventually(t, "the pruning is queued", func() bool { return len(db.writer.queue) == 1 })
	s.queue(t.Context(), "", statement("INSERT INTO notes (body) SELECT count(*) FROM notes"))
	s.expect(nil, nil)
	expectBodies(t, db, strconv.Itoa(3*sweepStep))
}

func TestFileAndLogStayLevelOverManyRounds(t *testing.T) {
	path, config := newPath(t), notes()
	config.LogSize = 400 << 10 // to reach the level soon
	db := opened(t, path, config)
	sizeAfter := func(rounds int) (size int64) {
		for range rounds {
			must(t, errors.Join(db.Write(t.Context(), round("round", 600, time.Now())), db.Sweep(t.Context())))
			expect(t, db, "SELECT count(*) FROM notes", 0)
		}
		for _, name := range []string{path, path + "-wal"} {
			info, err := os.Stat(name)
			must(t, err)
			size += info.Size()
		}
		return size
	}
	if early, late := sizeAfter(5), sizeAfter(20); late > early*3/2 {
		t.Errorf("the files grew from %d to %d bytes", early, late)
	}
}
