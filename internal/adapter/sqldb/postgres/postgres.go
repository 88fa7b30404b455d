// Package postgres is the PostgreSQL dialect of the SQL adapter.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/sqlclass"
	"mcplug/internal/adapter/sqldb"
)

const exampleDSN = "postgres://user:password@host:5432/database"

// Dialect describes PostgreSQL.
var Dialect = sqldb.Dialect{
	Name: "postgres", Title: "PostgreSQL", Schemes: []string{"postgres", "postgresql"}, ExampleDSN: exampleDSN,
	Classify:    sqlclass.Postgres,
	Placeholder: func(n int) string { return "$" + strconv.Itoa(n) },
	Quotes:      [2]string{`"`, `"`},
	Sample:      "SELECT * FROM %s LIMIT %d",
	Explain:     "EXPLAIN (COSTS) ",
	Begin:       "BEGIN",
	Catalog:     sqldb.Catalog{Tables: tables, Columns: columns, Indexes: indexes, Relationships: relationships, Search: search},
	Connector:   connector,
}

// pinned are the settings under which the server reads a text as the classifier does.
var pinned = [...][2]string{{"standard_conforming_strings", "on"}, {"client_encoding", "UTF8"}}

func connector(opts adapter.Options, dial sqldb.Dial) (sqldb.Connect, error) {
	config, err := pgconn.ParseConfig(opts.DSN)
	if err != nil {
		return nil, dsnError(err)
	}
	config.DialFunc = pgconn.DialFunc(dial)
	if opts.SSH != "" {
		// The far end of the tunnel resolves the name.
		config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	}
	config.MaxProtocolMessageBodyLen = sqldb.MaxRowBytes
	// Settings given at login outrank the role's, and are what DISCARD ALL returns to.
	for _, setting := range pinned {
		config.RuntimeParams[setting[0]] = setting[1]
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "mcplug"
	}
	return func(ctx context.Context, access sqldb.Access) (sqldb.Conn, error) {
		pg, err := pgconn.ConnectConfig(ctx, config)
		if err != nil {
			return nil, connectError(err)
		}
		for _, setting := range pinned {
			if got := pg.ParameterStatus(setting[0]); got != setting[1] {
				_ = pg.Close(ctx)
				return nil, fmt.Errorf("the server has %s = %q, and statements can be judged only with %q", setting[0], got, setting[1])
			}
		}
		return &conn{pg: pg, guarded: access == sqldb.ReadOnly, status: idle}, nil
	}, nil
}

// connectError puts on one line what the driver says of each attempt, with and
// without TLS, which is often the same.
func connectError(err error) error {
	if attempts, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return errors.New(strings.Join(slices.Compact(strings.Split(attempts.Unwrap().Error(), "\n")), "; "))
	}
	return err
}

// dsnError keeps the driver's words, less the DSN, where they are about one
// setting of a DSN that it could take apart.
func dsnError(err error) error {
	if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		parse.ConnString = ""
		if _, reason, _ := strings.Cut(parse.Error(), ": "); !strings.HasPrefix(reason, "failed to parse") {
			return fmt.Errorf("the dsn is not usable: %s", reason)
		}
	}
	return sqldb.BadDSN(exampleDSN)
}
