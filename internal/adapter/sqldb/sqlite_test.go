package sqldb_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/adaptertest"
	"mcplug/internal/adapter/sqldb/sqlite"
	"mcplug/internal/config"
)

// newSQLite makes an empty database, which is an empty file.
func newSQLite(t testing.TB, name string) *engine {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return &engine{dialect: sqlite.Dialect, dsn: path, schema: "main"}
}

const sqliteSeries = "WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %d) SELECT n FROM s"

func TestSQLite(t *testing.T) {
	e := newSQLite(t, "app.db")
	other := filepath.Join(t.TempDir(), "other.db")
	e.setup = []string{
		"CREATE TABLE stamps (at DATETIME)",
		"INSERT INTO stamps VALUES ('2024-01-02 03:04:05.120+05:30')",
		"CREATE VIRTUAL TABLE docs USING fts5 (body); INSERT INTO docs VALUES ('hello world')",
		"CREATE VIRTUAL TABLE boxes USING rtree (id, low, high); INSERT INTO boxes VALUES (1, 0, 5)",
		"CREATE TABLE gone (a); CREATE VIEW broken AS SELECT a FROM gone; DROP TABLE gone",
		"CREATE TABLE log (a)",
		"CREATE TRIGGER logs AFTER DELETE ON stamps BEGIN INSERT INTO log VALUES (1); END;",
	}
	e.state = []string{"PRAGMA user_version", "PRAGMA journal_mode"}
	e.disguised = []disguise{
		{"WITH a AS (SELECT 1) DELETE FROM t", both},
		{"SELECT load_extension('none')", both},
		{"ATTACH '" + other + "' AS other", both},
		{"VACUUM INTO '" + other + "'", both},
		{"PRAGMA query_only=0", both},
		{"PRAGMA user_version(7)", both},
		{"PRAGMA journal_mode = wal", both},
		{"EXPLAIN PRAGMA cache_size = 1", both},
		{"CREATE TEMP TABLE scratch (a)", both},
		{"/* /* */ DELETE FROM t -- */ SELECT 1", both},
		{"SELECT 1 AS [a]]; DELETE FROM t --]", both},
	}
	e.reads = []string{
		"VALUES (1), (2)", "PRAGMA table_info(t)", `SELECT '{"a":1}' ->> '$.a'`, "SELECT 1--1",
		"SELECT * FROM json_each('[1]')", "SELECT * FROM docs WHERE docs MATCH 'hello'", "SELECT * FROM boxes WHERE low < 1",
	}
	e.exact = map[string]string{
		"SELECT at FROM stamps": `[["2024-01-02 03:04:05.120+05:30"]]`,
		"SELECT 0.1 + 0.2, 1e999, x'00ff', x'', CAST(x'ff' AS TEXT), 'a' || char(0) || 'b'": `[[0.30000000000000004,"Infinity",{"hex":"00ff"},{"hex":""},{"hex":"ff"},"a\u0000b"]]`,
	}
	e.series = sqliteSeries
	// Its first row comes at once, and its second never.
	e.endless = fmt.Sprintf(e.series, int64(1e18)) + " WHERE n = 1"
	e.wide = "SELECT hex(zeroblob(50000)) FROM (" + fmt.Sprintf(e.series, 100) + ")"
	e.dirty = []string{"CREATE TEMP TABLE scratch (a)", "PRAGMA cache_size = 7"}
	e.probe = "SELECT (SELECT count(*) FROM sqlite_temp_schema), * FROM pragma_cache_size"
	e.suite(t)
	if _, err := os.Stat(other); err == nil {
		t.Error("a statement made a file")
	}
}

func TestSQLitePaths(t *testing.T) {
	e := newSQLite(t, "my #1 100%.db")
	dir, name := filepath.Split(e.dsn)
	escaped := strings.NewReplacer("%", "%25", " ", "%20", "#", "%23").Replace(filepath.ToSlash(e.dsn))
	for _, dsn := range []string{e.dsn, name, "sqlite://" + escaped, "file:" + escaped + "?mode=rwc"} {
		equal(t, rows(t, adaptertest.Open(t, e.dialect.Kind(), adapter.Options{DSN: dsn, Dir: dir}), "SELECT 1"), "[[1]]")
	}

	if err := os.WriteFile(filepath.Join(dir, "text.db"), []byte(strings.Repeat("words ", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	for dsn, want := range map[string]string{
		"typo.db": "must name a database that exists", "file:typo.db?mode=rwc": "exists", ":memory:": "exists",
		".": "not a file", "text.db": "not a database", "": "no dsn",
	} {
		_, err := e.dialect.Kind().Open(t.Context(), adapter.Options{DSN: dsn, Dir: dir, Mode: config.Full})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", dsn, err, want)
		}
	}
	files, _ := os.ReadDir(dir)
	equal(t, len(files), 2)
}

func TestSQLiteBesideItsApplication(t *testing.T) {
	e := newSQLite(t, "app.db")
	app, err := sql.Open("sqlite", e.dsn)
	if err != nil {
		t.Fatal(err)
	}
	defer app.Close()
	app.SetMaxOpenConns(1)
	exec := func(sql string) {
		if _, err := app.Exec(sql); err != nil {
			t.Fatal(err)
		}
	}
	exec("PRAGMA journal_mode = wal; CREATE TABLE t (a); INSERT INTO t VALUES (1); BEGIN IMMEDIATE")
	c := e.open(t, config.Write)
	equal(t, rows(t, c, "SELECT a FROM t"), "[[1]]")
	fails(t, c.Call("query", args{"sql": "INSERT INTO t VALUES (2)", "timeout": 0.2}), "timed out")
	exec("COMMIT")
	succeeds(t, c.Call("query", args{"sql": "INSERT INTO t VALUES (3)"}))
	equal(t, rows(t, c, "SELECT a FROM t"), "[[1],[3]]")
}

func TestSQLiteTakesNothingForWhatItIsNot(t *testing.T) {
	c := newSQLite(t, "app.db").open(t, config.Full)
	succeeds(t, c.Call("query", args{"sql": "CREATE TABLE t (name); INSERT INTO t VALUES ('a')"}))
	fails(t, c.Call("query", args{"sql": `DELETE FROM t WHERE "typo" <> 'a'`}), "no such column")
	fails(t, c.Call("query", args{"sql": "SELECT $2, $1", "params": []int{1, 2}}), "out of order")
	equal(t, rows(t, c, "SELECT ?2, ?1", 1, 2), "[[2,1]]")
	fails(t, c.Call("query", args{"sql": "SELECT zeroblob(1000000000)"}), "too big")
}

func TestCloseEndsARunningQuery(t *testing.T) {
	c := newSQLite(t, "app.db").open(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	// Close waits for every handler, so it returns only if this one stops.
	c.CallContext(ctx, "query", args{"sql": fmt.Sprintf(sqliteSeries, int64(1e18)) + " WHERE n = 0", "timeout": 600}, false)
	equal(t, c.Close(), nil)
}
