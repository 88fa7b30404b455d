// Package sqlserver is the SQL Server dialect of the SQL adapter.
package sqlserver

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/sqlclass"
	"mcplug/internal/adapter/sqldb"
)

const (
	exampleDSN = "sqlserver://user:password@host:1433?database=name"

	// pin has the server read a text as the classifier does.
	pin = "SET QUOTED_IDENTIFIER ON"
	// SQL Server has no read-only transaction, so a read runs in one that is
	// never committed. With implicit transactions BEGIN nests two deep, so that
	// one COMMIT keeps nothing; and a change after a ROLLBACK opens another.
	guard    = pin + "; SET IMPLICIT_TRANSACTIONS ON; BEGIN TRANSACTION"
	rollback = "IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION"

	showPlan, showPlanOff = "SET SHOWPLAN_XML ON", "SET SHOWPLAN_XML OFF"
)

// Dialect describes SQL Server.
var Dialect = sqldb.Dialect{
	Name: "sqlserver", Title: "SQL Server", Schemes: []string{"sqlserver"}, ExampleDSN: exampleDSN, Batch: true,
	Classify:    sqlclass.SQLServer,
	Placeholder: func(n int) string { return "@p" + strconv.Itoa(n) },
	Quotes:      [2]string{"[", "]"},
	Sample:      "SELECT TOP (%[2]d) * FROM %[1]s",
	Begin:       "SET XACT_ABORT ON; BEGIN TRANSACTION",
	Catalog:     sqldb.Catalog{Tables: tables, Columns: columns, Indexes: indexes, Relationships: relationships, Search: search},
	Connector:   connector,
}

func connector(opts adapter.Options, dial sqldb.Dial) (sqldb.Connect, error) {
	// The driver would take any other text for a list of no settings, and dial localhost.
	if !strings.HasPrefix(opts.DSN, "sqlserver://") && (strings.Contains(opts.DSN, "://") || !strings.Contains(opts.DSN, "=")) {
		return nil, sqldb.BadDSN(exampleDSN)
	}
	config, err := msdsn.Parse(opts.DSN)
	if err != nil {
		return nil, sqldb.BadDSN(exampleDSN)
	}
	config.LogFlags = 0
	if config.Parameters[msdsn.AppName] == "" {
		config.AppName = "mcplug"
	}
	return func(ctx context.Context, access sqldb.Access) (sqldb.Conn, error) {
		c := &conn{guarded: access == sqldb.ReadOnly}
		server := mssql.NewConnectorConfig(config)
		server.Dialer = dialer{c, dial, config.Host}
		session, err := server.Connect(ctx)
		if err != nil {
			return nil, err
		}
		c.session = session
		if !c.guarded {
			if err := c.exec(ctx, pin); err != nil {
				c.Close(ctx)
				return nil, err
			}
		}
		return c, nil
	}, nil
}

// A dialer has a HostName, so that the driver leaves names for the far end of
// a tunnel to resolve.
type dialer struct {
	conn *conn
	dial sqldb.Dial
	host string
}

func (d dialer) HostName() string { return d.host }

func (d dialer) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	socket, err := d.dial(ctx, network, addr)
	if err == nil {
		d.conn.socket = socket
	}
	return socket, err
}

// A conn serves one call, since resetting a session leaves some of its settings.
type conn struct {
	session driver.Conn
	// socket is the last that the driver dialled, which is the session's.
	socket        net.Conn
	guarded, used bool
}

// attentionGrace is how long the server gets to confirm a cancellation.
const attentionGrace = 2 * time.Second

func (c *conn) query(ctx context.Context, q sqldb.Query) (driver.Rows, error) {
	// The driver takes a text with no space in it for the name of a procedure.
	q.SQL += "\n"
	return sqldb.Prepared(ctx, c.session, q)
}

func (c *conn) exec(ctx context.Context, sql string) error {
	stmt, err := c.session.(driver.ConnPrepareContext).PrepareContext(ctx, sql)
	if err == nil {
		_, err = stmt.(driver.StmtExecContext).ExecContext(ctx, nil)
	}
	return err
}

func (c *conn) Run(ctx context.Context, q sqldb.Query, out *sqldb.Output) error {
	c.used = true
	// The driver tells the server of a cancellation, and then waits for its word.
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(attentionGrace, func() { _ = c.socket.Close() })
	})()
	if c.guarded {
		if err := c.exec(ctx, guard); err != nil {
			return fmt.Errorf("%w: %w", sqldb.ErrUnsent, err)
		}
		defer c.undo(ctx, rollback)
	}
	if q.Plan {
		if len(q.Params) > 0 {
			return errors.New("SQL Server gives no plan for a statement with params; write their values into it")
		}
		if err := c.exec(ctx, showPlan); err != nil {
			return err
		}
		defer c.undo(ctx, showPlanOff)
	}
	err := c.run(ctx, q, out)
	if _, answered := errors.AsType[mssql.Error](err); answered {
		return sqldb.Reject(err)
	}
	return err
}

// undo may fail, since closing the connection undoes everything too.
func (c *conn) undo(ctx context.Context, sql string) {
	if ctx.Err() == nil {
		_ = c.exec(ctx, sql)
	}
}

func (c *conn) run(ctx context.Context, q sqldb.Query, out *sqldb.Output) error {
	rows, err := c.query(ctx, q)
	if err != nil {
		return err
	}
	tabular := len(rows.Columns()) > 0
	for more := true; more && err == nil; {
		var unread bool
		if unread, err = sqldb.Copy(out, rows, render, !c.guarded); unread {
			// This cancels the rest of the batch.
			_ = rows.Close()
			return nil
		}
		if err == nil {
			more, err = sqldb.NextResult(rows)
		}
	}
	if closing := rows.Close(); err == nil {
		err = closing
	}
	if err != nil || tabular || c.guarded {
		return err
	}
	count, err := c.number(ctx, "SELECT ROWCOUNT_BIG()")
	out.Affected(count)
	return err
}

func (c *conn) number(ctx context.Context, sql string) (int64, error) {
	row, err := sqldb.FirstRow(c.query(ctx, sqldb.Query{SQL: sql}))
	if err != nil {
		return 0, err
	}
	n, _ := row[0].(int64)
	return n, nil
}

func render(out *sqldb.Output, columnType string, v driver.Value) bool {
	switch v := v.(type) {
	case float64:
		if columnType != "REAL" {
			return false
		}
		out.Float(v, 32)
	case time.Time:
		out.Text(v.AppendFormat(nil, layout(columnType)))
	case []byte:
		var id mssql.UniqueIdentifier
		switch {
		case columnType == "DECIMAL" || strings.HasSuffix(columnType, "MONEY"):
			out.Text(v)
		case columnType == "UNIQUEIDENTIFIER" && id.Scan(v) == nil:
			out.Text([]byte(id.String()))
		default:
			out.Binary(v)
		}
	default:
		return false
	}
	return true
}

// layout gives a time no more than its column holds: above all, no zone.
func layout(columnType string) string {
	switch columnType {
	case "DATE":
		return time.DateOnly
	case "TIME":
		return "15:04:05.9999999"
	case "DATETIMEOFFSET":
		return "2006-01-02T15:04:05.9999999-07:00"
	}
	return "2006-01-02T15:04:05.9999999"
}

func (c *conn) InTransaction(ctx context.Context) (bool, error) {
	depth, err := c.number(ctx, "SELECT @@TRANCOUNT")
	return depth > 0, err
}

func (c *conn) Reusable() bool { return !c.used }

func (c *conn) Close(context.Context) { _ = c.session.Close() }
