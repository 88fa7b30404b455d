package sqldb_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/adaptertest"
	"mcplug/internal/config"
)

func (e *engine) testCatalog(t *testing.T) {
	c := e.open(t, "")
	get := func(tool string, arguments any, path string) string {
		t.Helper()
		return succeeds(t, c.Call(tool, arguments)).Structured.Get(path).Raw
	}
	equal(t, get("list_tables", `{}`, `rows.#(1=="orders").[0,2]`), `["`+e.schema+`","table"]`)
	equal(t, get("list_tables", args{"schema": e.schema}, `rows.#(1=="notes").2`), `"view"`)
	equal(t, get("list_tables", `{"schema":"nowhere"}`, "rows"), "[]")

	for _, table := range []args{{"table": "t"}, {"table": "t", "schema": e.schema}, {"table": e.schema + ".t"}} {
		columns := succeeds(t, c.Call("describe_table", table)).Structured.Get("columns.rows").Array()
		equal(t, len(columns), 2)
		id, note := columns[0].Array(), columns[1].Array()
		equal(t, fmt.Sprintln(id[0], id[4].Bool(), note[0], note[2].Bool(), note[4].Bool()), "id true note false false\n")
		equal(t, strings.Contains(note[1].Str, "(100)") && strings.Contains(note[3].Str, "none"), true)
		equal(t, get("sample_table", table, "rowCount"), "3")
	}
	index := get("describe_table", `{"table":"orders"}`, `indexes.rows.#(0=="by_total").2`)
	equal(t, strings.Contains(index, "(total_cents, id)"), true)
	fails(t, c.Call("describe_table", `{"table":"nothing"}`), "list_tables")

	key := fmt.Sprintf(`[[%q,"orders","t_id",%[1]q,"t","id"]]`, e.schema)
	for _, arguments := range []string{`{}`, `{"table":"t"}`, `{"table":"orders"}`} {
		equal(t, get("list_relationships", arguments, "rows.#.[1,2,3,4,5,6]"), key)
	}
	equal(t, get("list_relationships", `{"table":"notes"}`, "rows"), "[]")
	equal(t, get("describe_table", `{"table":"orders"}`, "relationships.rows.#.[1,2,3,4,5,6]"), key)

	equal(t, get("search_schema", `{"text":"L_CENT"}`, "rows.#.[1,2]"), `[["orders","total_cents"]]`)
	equal(t, get("search_schema", `{"text":"order"}`, "rows.#.[1,2]"), `[["orders",null]]`)
	equal(t, get("search_schema", `{"text":"%"}`, "rows"), "[]")

	equal(t, get("sample_table", `{"table":"t","limit":2}`, "@this"), `{"columns":["id","note"],"rows":[[1,"one"],[2,"two"]],"rowCount":2}`)
}

func (e *engine) testOddNames(t *testing.T) {
	const name = "É \"a`]'\\; DROP TABLE t--"
	quote := e.dialect.Quotes[0]
	quoted := quote + strings.ReplaceAll(name, quote, quote+quote) + quote
	owner := e.open(t, config.Full)
	succeeds(t, owner.Call("query", args{"sql": "CREATE TABLE " + quoted + " AS SELECT 7 AS n"}))
	defer func() { succeeds(t, owner.Call("query", args{"sql": "DROP TABLE " + quoted})) }()

	unchanged := e.watch(t)
	c := e.without(t, true, true)
	equal(t, succeeds(t, c.Call("sample_table", args{"table": name})).Structured.Get("rows").Raw, "[[7]]")
	equal(t, succeeds(t, c.Call("describe_table", args{"table": name})).Structured.Get("columns.rows.0.0").Str, "n")
	for _, text := range []string{"t" + quote + "; DELETE FROM t; --", "t' OR '1'='1", "t WHERE id = 1", `t\`} {
		fails(t, c.Call("sample_table", args{"table": text}), "")
		fails(t, c.Call("sample_table", args{"table": "t", "schema": text}), "")
		fails(t, c.Call("describe_table", args{"table": text}), "there is no table")
		equal(t, succeeds(t, c.Call("search_schema", args{"text": text})).Structured.Get("rows").Raw, "[]")
	}
	unchanged("a name")
}

func (e *engine) testExplain(t *testing.T) {
	unchanged := e.watch(t)
	c := e.open(t, config.Full)
	plan := succeeds(t, c.Call("explain_query", args{"sql": "SELECT * FROM orders WHERE total_cents = " + e.dialect.Placeholder(1), "params": []int{5}}))
	equal(t, strings.Contains(plan.Text, "by_total"), true)
	succeeds(t, c.Call("explain_query", args{"sql": e.endless}))
	for _, sql := range []string{"DELETE FROM t", "ANALYZE DELETE FROM t", "(ANALYZE) DELETE FROM t", "SELECT 1; DELETE FROM t", "DROP TABLE orders"} {
		c.CallApproved("explain_query", args{"sql": sql})
		unchanged("explaining " + sql)
	}
	fails(t, c.CallApproved("explain_query", args{"sql": "ANALYZE SELECT 1"}), "syntax")
}

func (e *engine) testReads(t *testing.T) {
	c := e.open(t, "")
	for _, sql := range append(e.reads,
		"SELECT id FROM t WHERE note = 'load data; drop'",
		"SELECT 1;",
		"/* first */ -- second\nSELECT 1 -- last",
		"WITH a AS (SELECT id FROM t) SELECT * FROM a",
		"SELECT id, row_number() OVER (ORDER BY note) FROM t",
		"EXPLAIN SELECT * FROM t",
		"SELECT 1 AS "+e.dialect.Quotes[0]+"update"+e.dialect.Quotes[1],
	) {
		if r := c.Call("query", args{"sql": sql}); r.IsError || r.Structured.Get("rowCount").Int() == 0 {
			t.Errorf("%s: %s", sql, r.Text)
		}
	}
	equal(t, succeeds(t, c.Call("query", args{"sql": "SELECT 1 AS a; SELECT id FROM t WHERE id < 0"})).Text,
		`{"results":[{"columns":["a"],"rows":[[1]],"rowCount":1},{"columns":["id"],"rows":[],"rowCount":0}]}`)
	fails(t, c.Call("query", args{"sql": "SELECT 1; SELECT nothing_here FROM t"}), "statement 2 of 2")
	equal(t, rows(t, c, "SELECT 1"), "[[1]]")
}

func (e *engine) testExact(t *testing.T) {
	c := e.open(t, "")
	equal(t, succeeds(t, c.Call("query", args{"sql": `SELECT 9007199254740991 AS a, -9223372036854775807 AS a, NULL AS a, '' AS a, '😀"' AS a`})).Text,
		`{"columns":["a","a","a","a","a"],"rows":[[9007199254740991,"-9223372036854775807",null,"","😀\""]],"rowCount":1}`)
	for sql, want := range e.exact {
		equal(t, rows(t, c, sql), want)
		// A statement with parameters takes another protocol on some servers.
		equal(t, rows(t, c, "SELECT * FROM ("+sql+") q WHERE 1 = "+e.dialect.Placeholder(1), 1), want)
	}
}

func (e *engine) testParams(t *testing.T) {
	c, p := e.open(t, ""), e.dialect.Placeholder
	equal(t, rows(t, c, "SELECT id FROM t WHERE note = "+p(1)+" OR id = "+p(2)+" ORDER BY id", "load data; drop", 1), "[[1],[3]]")
	equal(t, rows(t, c, "SELECT id FROM t WHERE note = "+p(1), `\' OR 1=1 --`), "[]")
	equal(t, rows(t, c, "SELECT "+p(1)+", "+p(2)+", "+p(3), "", nil, "é\n"), `[["",null,"é\n"]]`)
	equal(t, rows(t, c, "SELECT id FROM t WHERE id * 1.0 < "+p(1)+" AND "+p(2), 1.5, true), "[[1]]")
	equal(t, rows(t, c, "SELECT "+p(1), int64(9007199254740993)), `[["9007199254740993"]]`)
	fails(t, c.Call("query", args{"sql": "SELECT " + p(1) + ", " + p(2), "params": []int{1}}), "param")
}

func (e *engine) testCaps(t *testing.T) {
	c := e.open(t, "")
	shape := func(c *adaptertest.Client, arguments args) string {
		t.Helper()
		r := succeeds(t, c.Call("query", arguments)).Structured
		return fmt.Sprint(r.Get("rows.#"), r.Get("rowCount"), r.Get("truncated").Exists())
	}
	series := func(n int) string { return fmt.Sprintf(e.series, n) }
	equal(t, shape(c, args{"sql": series(1000)}), "1000 1000 false")
	equal(t, shape(c, args{"sql": series(1001)}), "1000 1000 true")
	equal(t, shape(c, args{"sql": series(1001), "limit": 5000}), "1000 1000 true")
	equal(t, shape(c, args{"sql": series(10), "limit": 3}), "3 3 true")
	// To read all of these would take hours.
	equal(t, shape(c, args{"sql": series(1e12)}), "1000 1000 true")
	equal(t, shape(c, args{"sql": e.wide}), "20 20 true")
	equal(t, shape(c, args{"sql": series(2)}), "2 2 false")

	small := adaptertest.Open(t, e.dialect.Kind(), adapter.Options{DSN: e.dsn, MaxRows: 2})
	equal(t, shape(small, args{"sql": series(10)}), "2 2 true")
	equal(t, succeeds(t, small.Call("sample_table", `{"table":"t"}`)).Structured.Get("truncated").Exists(), true)
}

func (e *engine) testTimeout(t *testing.T) {
	c := e.open(t, "")
	fails(t, c.Call("query", args{"sql": e.endless, "timeout": 0.1}), "timed out after 100ms")
	equal(t, rows(t, c, "SELECT 1"), "[[1]]")
}

func (e *engine) testConcurrent(t *testing.T) {
	c := e.open(t, "")
	var wg sync.WaitGroup
	for i := range 40 {
		wg.Go(func() {
			r := c.Call("query", args{"sql": fmt.Sprintf(e.series, 100*(i+1)), "limit": i + 1})
			if r.IsError || r.Structured.Get("rowCount").Int() != int64(i+1) {
				t.Errorf("call %d: %.200s", i, r.Text)
			}
		})
	}
	wg.Wait()
}
