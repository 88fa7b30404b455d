package activity

import (
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	version = 1
	// busyWait is how long one statement waits for another process.
	busyWait = 2 * time.Second
)

//go:embed schema.sql
var schema string

// openFile opens the log at path, and makes it if there is none.
func openFile(path string) (*sql.DB, error) {
	if err := makePrivate(path); err != nil {
		return nil, err
	}
	query := url.Values{"_txlock": {"immediate"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", busyWait.Milliseconds()),
		"cache_size(-512)", // KiB
		"synchronous(normal)",
		"secure_delete(on)",
		"wal_autocheckpoint(512)",
		"journal_size_limit(8388608)",
	}}
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // some of the set-up belongs to one connection
	// Two processes that turn on WAL together get "busy" without any waiting.
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if err = prepareFile(db); code(err) != sqlite3.SQLITE_BUSY || time.Since(start) > busyWait {
			break
		}
	}
	if err != nil {
		db.Close()
		return nil, explain(path, err)
	}
	return db, nil
}

// makePrivate sets the mode that SQLite then gives the -wal and -shm files too.
func makePrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Never open an existing file: closing it would drop this process's SQLite locks.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

func prepareFile(db *sql.DB) error {
	if current, err := checkVersion(db.QueryRow); current || err != nil {
		return err
	}
	if _, err := db.Exec(`PRAGMA page_size = 8192; PRAGMA auto_vacuum = incremental; PRAGMA journal_mode = wal`); err != nil {
		return err
	}
	return transact(db, func(tx *sql.Tx) error {
		if current, err := checkVersion(tx.QueryRow); current || err != nil {
			return err
		}
		_, err := tx.Exec(fmt.Sprintf("%s PRAGMA user_version = %d", schema, version))
		return err
	})
}

func checkVersion(queryRow func(string, ...any) *sql.Row) (current bool, err error) {
	var found int
	if err := queryRow(`PRAGMA user_version`).Scan(&found); err != nil {
		return false, err
	}
	if found > version {
		return false, fmt.Errorf("it has format %d and this plug reads format %d; upgrade plug", found, version)
	}
	return found == version, nil
}

func transact(db *sql.DB, do func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback() // SQLite has often done so already
		return err
	}
	return tx.Commit()
}

// collect runs a query and returns what scan makes of each row.
func collect[T any](db *sql.DB, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		all = append(all, *new(T))
		if err := scan(rows, &all[len(all)-1]); err != nil {
			return nil, err
		}
	}
	return all, rows.Err()
}

func scanOne[T any](rows *sql.Rows, value *T) error { return rows.Scan(value) }

// code is SQLite's primary result code for err, or zero.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

func explain(path string, err error) error {
	switch code(err) {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR:
		return fmt.Errorf("%s: %w; move the file away, and plug starts a new one", path, err)
	case sqlite3.SQLITE_BUSY:
		return fmt.Errorf("%s: %w; close the program that holds it", path, err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
