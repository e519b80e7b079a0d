package database

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
)

// role is the query of a DSN. Pragmas stand there so that every connection of a pool has them.
type role string

const (
	durable role = "mode=rw&_txlock=immediate&_pragma=journal_mode(wal)&_pragma=synchronous(full)"

	forReading   role = "mode=ro&_pragma=busy_timeout(10000)&_pragma=cache_size(-256)"
	forMigrating role = durable + "&_pragma=busy_timeout(10000)"
	// A draft is thrown away unless it is finished, so it needs no journal on disk.
	forDrafting role = "mode=rwc&_pragma=journal_mode(memory)&_pragma=synchronous(off)"
)

// forWriting has a short busy timeout, since the writer asks for the lock again itself.
func forWriting(logSize int64) role {
	const pageSize = 4096 // SQLite's default
	return durable + role(fmt.Sprintf("&_pragma=busy_timeout(2)&_pragma=cache_size(-1280)&_pragma=temp_store(memory)"+
		"&_pragma=wal_autocheckpoint(%d)&_pragma=journal_size_limit(%d)", logSize/pageSize, 2*logSize))
}

func connect(path string, as role) (*sql.DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// A URI's path begins with a slash, also before a drive letter.
	rooted := "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")
	dsn := url.URL{Scheme: "file", Path: rooted, RawQuery: string(as)}
	return sql.Open("sqlite", dsn.String())
}

// hasCode reports whether err carries a result code of SQLite's, primary or extended.
func hasCode(err error, code int) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && (failure.Code() == code || failure.Code()&0xff == code)
}
