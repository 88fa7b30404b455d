package sqldb_test

import (
	"context"
	"strings"
	"testing"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/adaptertest"
	"mcplug/internal/adapter/sqlclass"
	"mcplug/internal/adapter/sqldb"
	"mcplug/internal/config"
)

type args = map[string]any

// An engine is a real database, and the SQL that differs for it.
type engine struct {
	dialect sqldb.Dialect
	dsn     string
	// schema is where the fixture's tables are, and setup adds to them.
	schema string
	setup  []string
	// state are queries whose results, with the fixture's rows, are all that a refusal must leave alone.
	state []string
	// disguised are writes that look like reads; reads are the reverse.
	disguised []disguise
	reads     []string
	// exact maps a query to its rows.
	exact map[string]string
	// series is a format for a query of that many rows, and endless never ends.
	series, endless string
	// wide is a query for 100 rows of 100 kB each.
	wide string
	// dirty changes the session, after which probe must give what it gave before.
	dirty []string
	probe string
}

// A disguise is a statement, and which of the two layers stop it on their own.
type disguise struct {
	sql string
	by  layers
}

type layers int

const (
	both layers = iota
	classifierOnly
	engineOnly
)

var fixture = []string{
	"CREATE TABLE t (id integer PRIMARY KEY, note varchar(100) NOT NULL DEFAULT 'none')",
	"CREATE TABLE orders (id integer PRIMARY KEY, t_id integer, total_cents integer, FOREIGN KEY (t_id) REFERENCES t (id))",
	"CREATE INDEX by_total ON orders (total_cents, id)",
	"CREATE VIEW notes AS SELECT note FROM t",
	"INSERT INTO t VALUES (1, 'one'), (2, 'two'), (3, 'load data; drop')",
}

// suite runs every test that is the same for all engines.
func (e *engine) suite(t *testing.T) {
	owner := e.open(t, config.Full)
	for _, sql := range append(fixture, e.setup...) {
		if r := owner.CallApproved("query", args{"sql": sql}); r.IsError {
			t.Fatalf("%s: %s", sql, r.Text)
		}
	}
	for _, test := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"catalog", e.testCatalog}, {"odd names", e.testOddNames}, {"explain", e.testExplain},
		{"reads", e.testReads}, {"exact", e.testExact}, {"params", e.testParams}, {"caps", e.testCaps},
		{"timeout", e.testTimeout}, {"concurrent", e.testConcurrent},
		{"layers", e.testLayers}, {"modes", e.testModes}, {"transactions", e.testTransactions}, {"session", e.testSession},
	} {
		t.Run(test.name, test.run)
	}
}

func (e *engine) open(t testing.TB, mode config.Mode) *adaptertest.Client {
	return adaptertest.Open(t, e.dialect.Kind(), adapter.Options{DSN: e.dsn, Mode: mode})
}

// without opens the database read-only with either layer, or both, switched off.
func (e *engine) without(t *testing.T, classifier, guard bool) *adaptertest.Client {
	d := e.dialect
	if classifier {
		d.Classify = func(sql string) []sqlclass.Statement { return []sqlclass.Statement{{Text: sql}} }
	}
	if guard {
		d.Connector = func(opts adapter.Options, dial sqldb.Dial) (sqldb.Connect, error) {
			connect, err := e.dialect.Connector(opts, dial)
			return func(ctx context.Context, _ sqldb.Access) (sqldb.Conn, error) { return connect(ctx, sqldb.Unguarded) }, err
		}
	}
	return adaptertest.Open(t, d.Kind(), adapter.Options{DSN: e.dsn})
}

// watch returns a function that fails the test if the data has changed.
func (e *engine) watch(t *testing.T) (unchanged func(after string)) {
	c := e.without(t, true, false)
	snapshot := func() string {
		all := succeeds(t, c.Call("list_tables", `{}`)).Structured.Get("rows.#.1").Raw
		for _, sql := range append(e.state, "SELECT * FROM t ORDER BY id") {
			all += rows(t, c, sql)
		}
		return all
	}
	before := snapshot()
	return func(after string) {
		t.Helper()
		if now := snapshot(); now != before {
			t.Fatalf("%s changed the data from\n%s to\n%s", after, before, now)
		}
	}
}

func succeeds(t testing.TB, r adaptertest.Result) adaptertest.Result {
	t.Helper()
	if r.IsError {
		t.Fatalf("the call failed: %s", r.Text)
	}
	if r.Text != r.Structured.Raw {
		t.Fatalf("the text is %.200s, and the structured content %.200s", r.Text, r.Structured.Raw)
	}
	return r
}

func fails(t testing.TB, r adaptertest.Result, want string) {
	t.Helper()
	if !r.IsError || !strings.Contains(r.Text, want) {
		t.Errorf("got %.300s, want an error with %q", r.Text, want)
	}
}

func rows(t testing.TB, c *adaptertest.Client, sql string, params ...any) string {
	t.Helper()
	return succeeds(t, c.Call("query", args{"sql": sql, "params": params})).Structured.Get("rows").Raw
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
