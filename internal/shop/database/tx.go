package database

import (
	"context"
	"database/sql"
	"errors"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// lockWait is how long the writer waits for another process to finish its transaction.
const lockWait = 10 * time.Second

// Row is one row of a result.
type Row interface {
	Scan(into ...any) error
}

// Tx is the writer's open transaction. Its statements take no context, since other callers' writes
// share it. Each query is prepared once and kept, so a query's text must never hold a value.
type Tx struct {
	table      string
	pool       *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

func newTx(ctx context.Context, path, table string, logSize int64) (*Tx, error) {
	pool, err := connect(path, forWriting(logSize))
	if err != nil {
		return nil, err
	}
	var conn *sql.Conn
	err = whileBusy(ctx, func() (err error) {
		conn, err = pool.Conn(ctx)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &Tx{table: table, pool: pool, conn: conn, statements: map[string]*sql.Stmt{}}, nil
}

// Exec runs a statement that returns no rows.
func (tx *Tx) Exec(query string, args ...any) (sql.Result, error) {
	statement, err := tx.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(context.Background(), args...)
}

// QueryRow reads one row, and sees what the transaction has written.
func (tx *Tx) QueryRow(query string, args ...any) Row {
	statement, err := tx.prepared(query)
	if err != nil {
		return tx.conn.QueryRowContext(context.Background(), query, args...) // only database/sql can put the error in a row
	}
	return statement.QueryRowContext(context.Background(), args...)
}

func (tx *Tx) prepared(query string) (*sql.Stmt, error) {
	if statement, ok := tx.statements[query]; ok {
		return statement, nil
	}
	statement, err := tx.conn.PrepareContext(context.Background(), query)
	if err == nil {
		tx.statements[query] = statement
	}
	return statement, err
}

func (tx *Tx) begin(ctx context.Context) error {
	return whileBusy(ctx, func() error {
		_, err := tx.Exec("BEGIN IMMEDIATE")
		return err
	})
}

// whileBusy repeats try, which waits out a short busy timeout each time. Under one long timeout
// SQLite would back off to ten tries a second, and a busy second process could starve this one.
func whileBusy(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(lockWait)
	for {
		if err := try(); !hasCode(err, sqlite3.SQLITE_BUSY) || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (tx *Tx) commit() error {
	_, err := tx.Exec("COMMIT")
	return err
}

// rollback has no error to give: after some failures, such as a full disk, SQLite has rolled back already.
func (tx *Tx) rollback() { _, _ = tx.Exec("ROLLBACK") }

func (tx *Tx) close() error {
	tx.rollback() // a halt may have left the transaction open
	var err error
	for _, statement := range tx.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, tx.conn.Close(), tx.pool.Close())
}
