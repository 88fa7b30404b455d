// Package mysql is the MySQL and MariaDB dialect of the SQL adapter.
package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/sqlclass"
	"mcplug/internal/adapter/sqldb"
)

const (
	// errInTransaction is ER_CANT_CHANGE_TX_CHARACTERISTICS.
	errInTransaction = 1568
	hostAndPort      = "CONCAT(@@hostname, ':', @@port)"
)

// Dialect describes MySQL and MariaDB.
var Dialect = sqldb.Dialect{
	Name: "mysql", Title: "MySQL or MariaDB", Schemes: []string{"mysql", "mariadb"}, ExampleDSN: exampleDSN,
	Classify:    sqlclass.MySQL,
	Placeholder: func(int) string { return "?" },
	Quotes:      [2]string{"`", "`"},
	Sample:      "SELECT * FROM %s LIMIT %d",
	Explain:     "EXPLAIN FORMAT=TRADITIONAL ",
	Begin:       "START TRANSACTION",
	Catalog:     sqldb.Catalog{Tables: tables, Columns: columns, Indexes: indexes, Relationships: relationships, Search: search},
	Connector:   connector,
}

func connector(opts adapter.Options, dial sqldb.Dial) (sqldb.Connect, error) {
	config, err := parseDSN(opts.DSN)
	if err != nil {
		return nil, err
	}
	config.DialFunc, config.Logger = dial, &mysql.NopLogger{}
	// One statement at a time, no local files, and values as the server has them.
	config.MultiStatements, config.AllowAllFiles, config.InterpolateParams = false, false, false
	config.ParseTime, config.RejectReadOnly = false, false
	if err := config.Apply(mysql.TinyInt1IsBool(false)); err != nil {
		return nil, err
	}
	server, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, access sqldb.Access) (sqldb.Conn, error) {
		session, err := server.Connect(ctx)
		if err != nil {
			return nil, err
		}
		c := &conn{server: server, session: session, guarded: access == sqldb.ReadOnly}
		if err := c.setUp(ctx); err != nil {
			c.Close(ctx)
			return nil, err
		}
		return c, nil
	}, nil
}

// A conn serves one call. The driver cannot reset a session, and a stored
// function behind a view could leave a lock or a variable in it.
type conn struct {
	server  driver.Connector
	session driver.Conn
	// id names the session on the server at host, for as long as that has been up since opened.
	id      int64
	host    string
	opened  time.Time
	mariaDB bool
	guarded bool
	// busy is set while a statement may still be running on the server.
	used, busy bool
}

// setUp has the server read a text as the classifier does.
func (c *conn) setUp(ctx context.Context) error {
	row, err := c.row(ctx, "SELECT CONNECTION_ID(), VERSION(), @@SESSION.sql_mode, "+hostAndPort)
	if err != nil {
		return err
	}
	c.id, _ = row[0].(int64)
	c.host, c.opened = fmt.Sprint(row[3]), time.Now()
	c.mariaDB = strings.Contains(fmt.Sprint(row[1]), "MariaDB")
	modes := slices.DeleteFunc(strings.Split(fmt.Sprint(row[2]), ","), func(mode string) bool {
		// The last six each bring ANSI_QUOTES back, and some a grammar of their own.
		return slices.Contains([]string{"NO_BACKSLASH_ESCAPES", "ANSI_QUOTES", "ANSI", "DB2", "MAXDB", "MSSQL", "ORACLE", "POSTGRESQL"}, mode)
	})
	err = c.exec(ctx, "SET NAMES utf8mb4, autocommit = 1, sql_mode = '"+strings.Join(modes, ",")+"'")
	if err == nil && c.guarded {
		// DDL commits a read-only transaction and goes on, unless the session is read-only too.
		err = c.exec(ctx, "SET SESSION TRANSACTION READ ONLY")
	}
	return err
}

func (c *conn) exec(ctx context.Context, sql string) error {
	_, err := c.session.(driver.ExecerContext).ExecContext(ctx, sql, nil)
	return err
}

func (c *conn) row(ctx context.Context, sql string) ([]driver.Value, error) {
	return sqldb.FirstRow(c.query(ctx, sqldb.Query{SQL: sql}))
}

func (c *conn) query(ctx context.Context, q sqldb.Query) (driver.Rows, error) {
	if len(q.Params) > 0 {
		return sqldb.Prepared(ctx, c.session, q)
	}
	return c.session.(driver.QueryerContext).QueryContext(ctx, q.SQL, nil)
}

func (c *conn) Run(ctx context.Context, q sqldb.Query, out *sqldb.Output) error {
	c.used = true
	if c.guarded {
		if err := c.guard(ctx); err != nil {
			return fmt.Errorf("%w: %w", sqldb.ErrUnsent, err)
		}
	}
	c.busy = true
	err := c.run(ctx, q, out)
	if _, answered := errors.AsType[*mysql.MySQLError](err); answered {
		c.busy = false
		return sqldb.Reject(err)
	}
	if errors.Is(err, mysql.ErrInvalidConn) {
		return errors.New("the connection was lost")
	}
	return err
}

func (c *conn) guard(ctx context.Context) error {
	limit := fmt.Sprintf("SET max_execution_time = %d", sqldb.ServerTimeout(ctx).Milliseconds())
	if c.mariaDB {
		limit = fmt.Sprintf("SET max_statement_time = %.3f", sqldb.ServerTimeout(ctx).Seconds())
	}
	if err := c.exec(ctx, limit); err != nil {
		return err
	}
	return c.exec(ctx, "START TRANSACTION READ ONLY")
}

func (c *conn) run(ctx context.Context, q sqldb.Query, out *sqldb.Output) error {
	rows, err := c.query(ctx, q)
	if err != nil {
		return err
	}
	tabular := len(rows.Columns()) > 0
	for more := true; more; {
		// Closing unread rows would read them all; closing the connection does not.
		if unread, err := sqldb.Copy(out, rows, render, !c.guarded); unread || err != nil {
			return err
		}
		if more, err = sqldb.NextResult(rows); err != nil {
			return err
		}
	}
	if err := rows.Close(); err != nil {
		return err
	}
	c.busy = false
	if tabular || c.guarded {
		return nil
	}
	row, err := c.row(ctx, "SELECT ROW_COUNT()")
	if err == nil {
		count, _ := row[0].(int64)
		out.Affected(count)
	}
	return err
}

func render(out *sqldb.Output, columnType string, v driver.Value) bool {
	data, ok := v.([]byte)
	if ok = ok && (strings.HasSuffix(columnType, "BLOB") || strings.HasSuffix(columnType, "BINARY") ||
		columnType == "BIT" || columnType == "GEOMETRY" || columnType == "VECTOR"); ok {
		out.Binary(data)
	}
	return ok
}

// InTransaction asks in the one way that both servers answer.
func (c *conn) InTransaction(ctx context.Context) (bool, error) {
	err := c.exec(ctx, "SET TRANSACTION READ ONLY")
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == errInTransaction {
		return true, nil
	}
	return false, err
}

func (c *conn) Reusable() bool { return !c.used }

func (c *conn) Close(ctx context.Context) {
	_ = c.session.Close()
	if !c.busy {
		return
	}
	// A server that is computing does not notice a closed socket, and KILL QUERY
	// would miss a statement that it has not yet begun.
	session, err := c.server.Connect(ctx)
	if err != nil {
		return
	}
	defer session.Close()
	if other := (&conn{session: session}); c.sharesServer(ctx, other) {
		_ = other.exec(ctx, fmt.Sprint("KILL CONNECTION ", c.id))
	}
}

// sharesServer is false after a restart or a failover, or behind a load
// balancer, where c's id may be a stranger's.
func (c *conn) sharesServer(ctx context.Context, other *conn) bool {
	age := int(time.Since(c.opened).Seconds())
	host, err := other.row(ctx, "SELECT "+hostAndPort)
	if err != nil || fmt.Sprint(host[0]) != c.host {
		return false
	}
	status, err := other.row(ctx, "SHOW GLOBAL STATUS LIKE 'Uptime'")
	if err != nil {
		return false
	}
	uptime, _ := strconv.Atoi(fmt.Sprint(status[1]))
	return uptime >= age
}
