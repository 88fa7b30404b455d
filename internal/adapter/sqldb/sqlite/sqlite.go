// Package sqlite is the SQLite dialect of the SQL adapter.
package sqlite

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/sqlclass"
	"mcplug/internal/adapter/sqldb"
)

// Dialect describes SQLite.
var Dialect = sqldb.Dialect{
	Name: "sqlite", Title: "SQLite", Schemes: []string{"sqlite"}, ExampleDSN: "/path/to/app.db", File: true,
	Classify:    sqlclass.SQLite,
	Placeholder: func(int) string { return "?" },
	Quotes:      [2]string{`"`, `"`},
	Sample:      "SELECT * FROM %s LIMIT %d",
	Explain:     "EXPLAIN QUERY PLAN ",
	Begin:       "BEGIN IMMEDIATE",
	Catalog:     sqldb.Catalog{Tables: tables, Columns: columns, Indexes: indexes, Relationships: relationships, Search: search},
	Connector:   connector,
}

func connector(opts adapter.Options, _ sqldb.Dial) (sqldb.Connect, error) {
	path, err := resolve(opts.DSN, opts.Dir)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, access sqldb.Access) (sqldb.Conn, error) {
		if info, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%w; the dsn must name a database that exists", err)
		} else if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a file; the dsn must name a database", path)
		}
		c, err := open(ctx, path, access)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return c, nil
	}, nil
}

// resolve makes an absolute path, in which SQLite sees no URI and no options.
func resolve(dsn, dir string) (string, error) {
	path := dsn
	for _, scheme := range []string{"sqlite:", "file:"} {
		if rest, ok := strings.CutPrefix(dsn, scheme); ok {
			rest, _, _ = strings.Cut(strings.TrimPrefix(rest, "//"), "?")
			var err error
			if path, err = url.PathUnescape(rest); err != nil {
				return "", fmt.Errorf("the dsn is not a URL: %w; write a plain path", err)
			}
			if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
				path = drive
			}
		}
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Abs(path)
}
