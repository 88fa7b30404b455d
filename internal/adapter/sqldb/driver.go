package sqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
)

// This file serves the dialects that speak database/sql/driver. They go
// without database/sql itself, which drains the rows that a read leaves unread.

// A Render adds one value, from a column of the given database type, to out.
// It reports whether it did; numbers, booleans and text are otherwise added as they are.
type Render func(out *Output, columnType string, v driver.Value) bool

// Prepared runs q as a prepared statement, which lasts until conn is closed.
func Prepared(ctx context.Context, conn driver.Conn, q Query) (driver.Rows, error) {
	stmt, err := conn.(driver.ConnPrepareContext).PrepareContext(ctx, q.SQL)
	if err != nil {
		return nil, err
	}
	if want := stmt.NumInput(); want >= 0 {
		if err := q.CheckParams(want); err != nil {
			return nil, err
		}
	}
	args := make([]driver.NamedValue, len(q.Params))
	for i, p := range q.Params {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: p.Value()}
	}
	return stmt.(driver.StmtQueryContext).QueryContext(ctx, args)
}

// CheckParams compares the parameters with the number of placeholders.
func (q Query) CheckParams(want int) error {
	if want != len(q.Params) {
		return Reject(fmt.Errorf("the statement has %d placeholders, but params has %d values", want, len(q.Params)))
	}
	return nil
}

// Copy adds the current result of rows to out. Unless drain is set it stops when
// out has no more room, and reports that rows were left unread.
func Copy(out *Output, rows driver.Rows, render Render, drain bool) (unread bool, err error) {
	names := rows.Columns()
	out.Columns(names)
	types := make([]string, len(names))
	for i := range types {
		types[i] = rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
	}
	values := make([]driver.Value, len(names))
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		kept := out.Row()
		if kept {
			for i, v := range values {
				if v == nil || !render(out, types[i], v) {
					out.value(v)
				}
			}
			kept = out.EndRow()
		}
		if !kept && !drain {
			return true, nil
		}
	}
}

// NextResult moves to the next result of rows, if there is one.
func NextResult(rows driver.Rows) (bool, error) {
	sets := rows.(driver.RowsNextResultSet)
	if !sets.HasNextResultSet() {
		return false, nil
	}
	err := sets.NextResultSet()
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return err == nil, err
}

// FirstRow returns the first row of a query, with its text as strings.
func FirstRow(rows driver.Rows, err error) ([]driver.Value, error) {
	if err != nil {
		return nil, err
	}
	values := make([]driver.Value, len(rows.Columns()))
	err = rows.Next(values)
	for i, v := range values {
		if b, ok := v.([]byte); ok {
			values[i] = string(b)
		}
	}
	// SQL Server's driver cancels what is left unread, which can end the transaction.
	rest := err
	for discard := make([]driver.Value, len(values)); rest == nil; {
		rest = rows.Next(discard)
	}
	if !errors.Is(rest, io.EOF) {
		err = rest
	}
	return values, errors.Join(err, rows.Close())
}

func (o *Output) value(v driver.Value) {
	switch v := v.(type) {
	case nil:
		o.Null()
	case bool:
		o.Bool(v)
	case int64:
		o.Int(v)
	case float32:
		o.Float(float64(v), 32)
	case float64:
		o.Float(v, 64)
	case []byte:
		o.Text(v)
	default:
		o.Text(fmt.Append(nil, v))
	}
}
