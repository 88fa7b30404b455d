package sqlite

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unsafe"

	"modernc.org/libc"
	_ "modernc.org/sqlite" // sets the library up
	lib "modernc.org/sqlite/lib"

	"mcplug/internal/adapter/sqldb"
)

const (
	// stepsPerCheck is how often a running statement looks for cancellation.
	stepsPerCheck = 1000
	lockPoll      = 5 * time.Millisecond
	// transient is SQLITE_TRANSIENT, which has a bound value copied.
	transient = ^uintptr(0)
	word      = unsafe.Sizeof(uintptr(0))
)

// A conn uses SQLite's C interface. The database/sql driver over it would
// rewrite the text in a DATETIME column, run every statement of a text, and
// could not be cancelled after the first row.
type conn struct {
	tls *libc.TLS
	db  uintptr
	// cancelled points at an int32 that the callbacks read.
	cancelled uintptr
	readOnly  bool
}

func open(ctx context.Context, path string, access sqldb.Access) (_ *conn, err error) {
	c := &conn{tls: libc.NewTLS(), readOnly: access == sqldb.ReadOnly}
	c.cancelled = libc.Xcalloc(c.tls, 1, 4)
	defer func() {
		if err != nil {
			c.Close(ctx)
		}
	}()
	name, err := libc.CString(path)
	if err != nil {
		return nil, err
	}
	defer libc.Xfree(c.tls, name)
	// Never SQLITE_OPEN_CREATE: a mistyped path must not become a database.
	flags := int32(lib.SQLITE_OPEN_READWRITE)
	if c.readOnly {
		flags = lib.SQLITE_OPEN_READONLY
	}
	slots := c.tls.Alloc(16)
	code := lib.Xsqlite3_open_v2(c.tls, name, slots, flags|lib.SQLITE_OPEN_FULLMUTEX, 0)
	if c.db = libc.AtomicLoadPUintptr(slots); code == lib.SQLITE_OK {
		// Otherwise a misspelt "column" is a string, and WHERE "typo" <> 'x' is every row.
		lib.Xsqlite3_db_config(c.tls, c.db, lib.SQLITE_DBCONFIG_DQS_DML, libc.VaList(slots, int32(0), uintptr(0)))
	}
	c.tls.Free(16)
	if code != lib.SQLITE_OK {
		return nil, c.failure()
	}
	lib.Xsqlite3_limit(c.tls, c.db, lib.SQLITE_LIMIT_LENGTH, sqldb.MaxRowBytes)
	lib.Xsqlite3_progress_handler(c.tls, c.db, stepsPerCheck, callback(isCancelled), c.cancelled)
	lib.Xsqlite3_busy_handler(c.tls, c.db, callback(waitForLock), c.cancelled)

	// Opening reads nothing, so this is what finds that a file is no database.
	first := "SELECT 1 FROM sqlite_schema LIMIT 0"
	if access == sqldb.ChangeRows {
		// Not when unguarded: there it would make a migration's DROP TABLE cascade.
		first = "PRAGMA foreign_keys = ON"
	}
	if err := sqldb.Exec(ctx, c, first); err != nil {
		return nil, err
	}
	if access != sqldb.Unguarded {
		lib.Xsqlite3_set_authorizer(c.tls, c.db, callback(authorize), 0)
	}
	return c, nil
}

// callback gives a top-level function the form in which the translated C calls it.
func callback[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

func isCancelled(_ *libc.TLS, cancelled uintptr) int32 { return libc.AtomicLoadPInt32(cancelled) }

func waitForLock(tls *libc.TLS, cancelled uintptr, _ int32) int32 {
	time.Sleep(lockPoll)
	return 1 - isCancelled(tls, cancelled)
}

func (c *conn) failure() error {
	if lib.Xsqlite3_errcode(c.tls, c.db) == lib.SQLITE_AUTH {
		return sqldb.Reject(errors.New("not authorized: it is more than a read or a change to rows"))
	}
	return sqldb.Reject(errors.New(libc.GoString(lib.Xsqlite3_errmsg(c.tls, c.db))))
}

func (c *conn) Run(ctx context.Context, q sqldb.Query, out *sqldb.Output) error {
	flagged := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		libc.AtomicStorePInt32(c.cancelled, 1)
		close(flagged)
	})
	defer func() {
		if !stop() {
			<-flagged // before Close frees the flag
		}
	}()

	stmt, err := c.prepare(q.SQL)
	if err != nil {
		return err
	}
	defer lib.Xsqlite3_finalize(c.tls, stmt)
	if err := c.bind(stmt, q); err != nil {
		return err
	}
	names := make([]string, lib.Xsqlite3_column_count(c.tls, stmt))
	for i := range names {
		names[i] = libc.GoString(lib.Xsqlite3_column_name(c.tls, stmt, int32(i)))
	}
	out.Columns(names)
	before := lib.Xsqlite3_total_changes64(c.tls, c.db)
	for {
		switch lib.Xsqlite3_step(c.tls, stmt) {
		case lib.SQLITE_ROW:
			if !c.addRow(out, stmt, len(names)) && c.readOnly {
				return nil
			}
		case lib.SQLITE_DONE:
			// The count is the last change's, which may be an earlier statement's.
			if lib.Xsqlite3_total_changes64(c.tls, c.db) != before {
				out.Affected(lib.Xsqlite3_changes64(c.tls, c.db))
			} else if len(names) == 0 {
				out.Affected(0)
			}
			return nil
		default:
			return c.failure()
		}
	}
}

// prepare compiles sql, which must be exactly one statement.
func (c *conn) prepare(sql string) (uintptr, error) {
	text, err := libc.CString(sql)
	if err != nil {
		return 0, err
	}
	defer libc.Xfree(c.tls, text)
	slots := c.tls.Alloc(16)
	defer c.tls.Free(16)
	next := func(from uintptr) (stmt, rest uintptr, ok bool) {
		ok = lib.Xsqlite3_prepare_v2(c.tls, c.db, from, -1, slots, slots+word) == lib.SQLITE_OK
		return libc.AtomicLoadPUintptr(slots), libc.AtomicLoadPUintptr(slots + word), ok
	}
	stmt, rest, ok := next(text)
	if !ok {
		return 0, c.failure()
	}
	if extra, _, ok := next(rest); stmt == 0 || extra != 0 || !ok {
		lib.Xsqlite3_finalize(c.tls, stmt)
		lib.Xsqlite3_finalize(c.tls, extra)
		return 0, sqldb.Reject(errors.New("the text is not exactly one statement; send each in a call of its own"))
	}
	return stmt, nil
}

func (c *conn) bind(stmt uintptr, q sqldb.Query) error {
	if err := q.CheckParams(int(lib.Xsqlite3_bind_parameter_count(c.tls, stmt))); err != nil {
		return err
	}
	for i, p := range q.Params {
		place, code := int32(i+1), int32(lib.SQLITE_OK)
		// SQLite numbers $2 by where it first stands, which is not what its writer means.
		if name := libc.GoString(lib.Xsqlite3_bind_parameter_name(c.tls, stmt, place)); len(name) > 1 && '0' <= name[1] && name[1] <= '9' && name[1:] != fmt.Sprint(place) {
			return sqldb.Reject(fmt.Errorf("%s is out of order; write placeholders as ? or as ?1, ?2", name))
		}
		switch v := p.Value().(type) {
		case bool:
			code = lib.Xsqlite3_bind_int(c.tls, stmt, place, libc.Bool32(v))
		case int64:
			code = lib.Xsqlite3_bind_int64(c.tls, stmt, place, v)
		case float64:
			code = lib.Xsqlite3_bind_double(c.tls, stmt, place, v)
		case string:
			text, err := libc.CString(v)
			if err != nil {
				return err
			}
			code = lib.Xsqlite3_bind_text(c.tls, stmt, place, text, int32(len(v)), transient)
			libc.Xfree(c.tls, text)
		}
		if code != lib.SQLITE_OK {
			return c.failure()
		}
	}
	return nil
}

func (c *conn) addRow(out *sqldb.Output, stmt uintptr, columns int) bool {
	if !out.Row() {
		return false
	}
	for i := range int32(columns) {
		// What this returns is SQLite's own memory, good until the next step.
		bytes := func(data uintptr) []byte { return libc.GoBytes(data, int(lib.Xsqlite3_column_bytes(c.tls, stmt, i))) }
		switch lib.Xsqlite3_column_type(c.tls, stmt, i) {
		case lib.SQLITE_INTEGER:
			out.Int(lib.Xsqlite3_column_int64(c.tls, stmt, i))
		case lib.SQLITE_FLOAT:
			out.Float(lib.Xsqlite3_column_double(c.tls, stmt, i), 64)
		case lib.SQLITE_TEXT:
			out.Text(bytes(lib.Xsqlite3_column_text(c.tls, stmt, i)))
		case lib.SQLITE_BLOB:
			out.Binary(bytes(lib.Xsqlite3_column_blob(c.tls, stmt, i)))
		default:
			out.Null()
		}
	}
	return out.EndRow()
}

func (c *conn) InTransaction(context.Context) (bool, error) {
	return lib.Xsqlite3_get_autocommit(c.tls, c.db) == 0, nil
}

func (c *conn) Reusable() bool { return false }

func (c *conn) Close(context.Context) {
	lib.Xsqlite3_close_v2(c.tls, c.db)
	libc.Xfree(c.tls, c.cancelled)
	c.tls.Close()
}
