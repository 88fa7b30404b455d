package postgres

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"mcplug/internal/adapter/sqldb"
)

const (
	// idle is the status of a session outside a transaction.
	idle = 'I'
	// Past a result's cap, this much is read in the hope of keeping the connection.
	drainBytes = 64 << 10
	drainTime  = 20 * time.Millisecond

	cancelRepeat = 200 * time.Millisecond
)

// The types whose text is not passed on as a string.
const (
	boolOID, byteaOID         = 16, 17
	int8OID, int2OID, int4OID = 20, 21, 23
	float4OID, float8OID      = 700, 701
)

// A conn speaks the wire protocol itself once the driver has logged in, so that
// the guard, the query and the clean-up share one round trip.
type conn struct {
	pg      *pgconn.PgConn
	guarded bool
	status  byte
	// busy is set while the server owes an answer; spoilt, once it cannot be trusted with another query.
	busy, spoilt bool
}

func (c *conn) Run(ctx context.Context, q sqldb.Query, out *sqldb.Output) (err error) {
	if len(q.Params) > math.MaxUint16 {
		return sqldb.Reject(errors.New("PostgreSQL takes at most 65,535 params"))
	}
	stop := context.AfterFunc(ctx, c.interrupt)
	defer func() { c.spoilt = !stop() || c.spoilt }()

	c.busy = true
	wire := c.pg.Frontend()
	if c.guarded {
		// With no Sync between them, the server skips the query if the guard fails.
		c.send("BEGIN READ ONLY", nil, false)
		c.send("SET LOCAL statement_timeout = "+strconv.FormatInt(sqldb.ServerTimeout(ctx).Milliseconds(), 10), nil, false)
		// An early answer tells a connection that was dead from one that the query killed.
		wire.Send(&pgproto3.Flush{})
	}
	// The extended protocol takes one statement, whatever the text holds. No row
	// limit goes with it, because that would rule out a parallel plan.
	c.send(q.SQL, q.Params, true)
	wire.SendSync(&pgproto3.Sync{})
	if !c.guarded {
		if err := wire.Flush(); err != nil {
			return err
		}
		return c.readResult(out)
	}
	// A rollback leaves advisory locks and prepared statements behind.
	wire.SendQuery(&pgproto3.Query{String: "ROLLBACK"})
	wire.SendQuery(&pgproto3.Query{String: "DISCARD ALL"})
	if err = wire.Flush(); err == nil {
		err = skip[*pgproto3.CommandComplete](c, 2)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", sqldb.ErrUnsent, err)
	}
	if err = c.readResult(out); !c.busy && !c.spoilt {
		if skip[*pgproto3.ReadyForQuery](c, 2) != nil {
			c.spoilt = true
		}
	}
	return err
}

// interrupt fails the read or write in progress. Close then tells the server.
func (c *conn) interrupt() { _ = c.pg.Conn().SetDeadline(time.Now()) }

func (c *conn) send(sql string, params []sqldb.Param, describe bool) {
	values := make([][]byte, len(params))
	for i, p := range params {
		values[i] = p.Text()
	}
	wire := c.pg.Frontend()
	wire.SendParse(&pgproto3.Parse{Query: sql})
	wire.SendBind(&pgproto3.Bind{Parameters: values})
	if describe {
		wire.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
	}
	wire.SendExecute(&pgproto3.Execute{})
}

// skip reads past n messages of type M, and fails at any error.
func skip[M pgproto3.BackendMessage](c *conn, n int) error {
	for n > 0 {
		msg, err := c.pg.Frontend().Receive()
		if err != nil {
			return err
		}
		switch msg := msg.(type) {
		case *pgproto3.ErrorResponse:
			return serverError(msg)
		case *pgproto3.ParameterStatus:
			// Behind a pooler, DISCARD ALL returns to the pooler's settings and not to our login's.
			c.spoilt = c.spoilt || msg.Name != "application_name" && msg.Value != c.pg.ParameterStatus(msg.Name)
		case M:
			n--
		}
	}
	return nil
}

// readResult reads the answer to the query. It leaves c.busy set if it stops short.
func (c *conn) readResult(out *sqldb.Output) error {
	var (
		types   []uint32
		failure error
		// abandon is set once a read's result is complete, and the rest is waste.
		abandon *time.Timer
		wasted  int
	)
	for wasted < drainBytes {
		msg, err := c.pg.Frontend().Receive()
		if err != nil && abandon != nil {
			break
		}
		if _, tooLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); tooLong {
			return fmt.Errorf("a row is larger than %d MiB; select a part of each long value", sqldb.MaxRowBytes>>20)
		} else if err != nil {
			return cmp.Or(failure, fmt.Errorf("the connection was lost: %w", err))
		}
		switch msg := msg.(type) {
		case *pgproto3.NoData:
			out.Columns(nil)
		case *pgproto3.RowDescription:
			names := make([]string, len(msg.Fields))
			for i, field := range msg.Fields {
				names[i], types = string(field.Name), append(types, field.DataTypeOID)
			}
			out.Columns(names)
		case *pgproto3.DataRow:
			if abandon != nil {
				for _, value := range msg.Values {
					wasted += 4 + len(value)
				}
				wasted++
			} else if !addRow(out, types, msg.Values) && c.guarded {
				abandon = time.AfterFunc(drainTime, c.interrupt)
				defer func() { c.spoilt = !abandon.Stop() || c.spoilt }()
			}
		case *pgproto3.CommandComplete:
			if tag := pgconn.NewCommandTag(string(msg.CommandTag)); tag.Insert() || tag.Update() || tag.Delete() || bytes.HasPrefix(msg.CommandTag, []byte("MERGE")) {
				out.Affected(tag.RowsAffected())
			}
		case *pgproto3.CopyInResponse, *pgproto3.CopyOutResponse, *pgproto3.CopyBothResponse:
			// Closing is what ends a copy.
			c.busy, c.spoilt = false, true
			return errors.New("COPY to or from the client is not supported; use SELECT or INSERT")
		case *pgproto3.ErrorResponse:
			if abandon == nil {
				failure = serverError(msg)
			}
		case *pgproto3.ReadyForQuery:
			c.busy, c.status = false, msg.TxStatus
			if failure != nil {
				return sqldb.Reject(failure)
			}
			return nil
		}
	}
	return nil
}

func addRow(out *sqldb.Output, types []uint32, values [][]byte) bool {
	if !out.Row() {
		return false
	}
	for i, text := range values {
		if text == nil {
			out.Null()
		} else if !addTyped(out, types[i], text) {
			out.Text(text)
		}
	}
	return out.EndRow()
}

func addTyped(out *sqldb.Output, oid uint32, text []byte) bool {
	switch oid {
	case boolOID:
		out.Bool(string(text) == "t")
		return true
	case int2OID, int4OID, int8OID:
		if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			out.Int(n)
			return true
		}
	case float4OID, float8OID:
		if f, err := strconv.ParseFloat(string(text), 64); err == nil {
			out.Float(f, 64)
			return true
		}
	case byteaOID:
		if digits, ok := bytes.CutPrefix(text, []byte(`\x`)); ok {
			if data, err := hex.AppendDecode(nil, digits); err == nil {
				out.Binary(data)
				return true
			}
		}
	}
	return false
}

// serverError keeps the detail and the hint, which often name the fix.
func serverError(msg *pgproto3.ErrorResponse) error {
	text := fmt.Sprintf("%s (SQLSTATE %s)", msg.Message, msg.Code)
	if msg.Position > 0 {
		text += fmt.Sprintf(" at character %d", msg.Position)
	}
	lines := slices.DeleteFunc([]string{text, msg.Detail, msg.Hint}, func(line string) bool { return line == "" })
	// A message can quote a whole value.
	return fmt.Errorf("%.4000s", strings.Join(lines, "\n"))
}

func (c *conn) InTransaction(context.Context) (bool, error) { return c.status != idle, nil }

func (c *conn) Reusable() bool { return c.guarded && !c.busy && !c.spoilt }

func (c *conn) Close(ctx context.Context) {
	if c.busy {
		c.cancel(ctx)
	}
	_ = c.pg.Close(ctx)
}

// cancel stops the query, since a server that is computing does not notice a
// closed socket. The server drops a request that comes between two of the
// query's messages, so it is repeated until the query is seen to end.
func (c *conn) cancel(ctx context.Context) {
	for c.pg.CancelRequest(ctx) == nil && ctx.Err() == nil {
		_ = c.pg.Conn().SetDeadline(time.Now().Add(cancelRepeat))
		if !errors.Is(skip[*pgproto3.ReadyForQuery](c, 1), os.ErrDeadlineExceeded) {
			return
		}
	}
}
