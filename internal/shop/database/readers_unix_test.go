//go:build unix

package database

import (
	"context"
	"syscall"
	"testing"
	"time"
)

// The limit holds for the whole process, so no test of this package may be parallel.
func TestReadsAndWritesNeedNoNewDescriptor(t *testing.T) {
	db := opened(t, newPath(t), notes())
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: usual.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual)) }()

	must(t, db.Write(t.Context(), note("kept")))
	impatient, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	must(t, db.QueryRow(impatient, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)
		SELECT count(*) FROM n`).Scan(new(int)))
	for range maxReaders - 1 {
		rows := reading(t, db)
		defer func() { must(t, rows.Close()) }()
	}
	expectBodies(t, db, "kept")
}
