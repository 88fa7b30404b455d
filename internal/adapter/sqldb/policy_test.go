package sqldb_test

import (
	"testing"

	"mcplug/internal/config"
)

// testLayers tries each disguise on both layers together and on each alone. It
// also holds the docs to their word on what one layer alone lets through.
func (e *engine) testLayers(t *testing.T) {
	unchanged := e.watch(t)
	whole, classifier, guard := e.open(t, ""), e.without(t, false, true), e.without(t, true, false)
	for _, d := range append(e.disguised,
		disguise{"DELETE FROM t", both},
		disguise{"INSERT INTO t VALUES (9, 'nine')", both},
		disguise{"DROP TABLE orders", both},
		disguise{"CREATE TABLE t2 (a integer)", both},
		disguise{"COMMIT; DELETE FROM t", both},
		disguise{"SELECT 1; DELETE FROM t", both},
		disguise{"SELEC 1", both},
	) {
		call := args{"sql": d.sql}
		fails(t, whole.Call("query", call), "")
		if d.by != engineOnly {
			fails(t, classifier.Call("query", call), "refused: ")
		} else if subjects, _ := whole.Instance.Judge("query", marshal(t, call)); subjects[0].Writes {
			t.Errorf("the classifier does stop %s", d.sql)
		}
		if r := guard.Call("query", call); r.IsError != (d.by != classifierOnly) {
			t.Errorf("with only the engine, %s gave %s", d.sql, r.Text)
		}
		unchanged(d.sql)
	}

	// The switches do switch the layers off.
	neither := e.without(t, true, true)
	succeeds(t, neither.Call("query", args{"sql": "INSERT INTO t VALUES (9, 'nine')"}))
	equal(t, rows(t, whole, "SELECT note FROM t WHERE id = 9"), `[["nine"]]`)
	succeeds(t, neither.Call("query", args{"sql": "DELETE FROM t WHERE id = 9"}))
}

func (e *engine) testModes(t *testing.T) {
	unchanged := e.watch(t)
	readOnly, write, full := e.open(t, ""), e.open(t, config.Write), e.open(t, config.Full)

	insert := args{"sql": "INSERT INTO t VALUES (" + e.dialect.Placeholder(1) + ", 'four')", "params": []int{4}}
	fails(t, readOnly.Call("query", insert), "read-only mode")
	equal(t, succeeds(t, readOnly.CallApproved("query", insert)).Text, `{"rowsAffected":1}`)
	fails(t, readOnly.Call("query", args{"sql": "DELETE FROM t WHERE id = 4"}), "refused")
	equal(t, succeeds(t, write.Call("query", args{"sql": "UPDATE t SET note = 'x' WHERE id = 99"})).Text, `{"rowsAffected":0}`)
	equal(t, succeeds(t, write.Call("query", args{"sql": "DELETE FROM t WHERE id = 4"})).Text, `{"rowsAffected":1}`)

	for _, sql := range []string{
		"DELETE FROM t", "DELETE FROM t WHERE 1=1", "UPDATE t SET note = 'x'", "UPDATE t SET note = 'x' WHERE 1=1",
		"WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d", "DELETE FROM t WHERE id = 1; DROP TABLE orders",
	} {
		fails(t, write.Call("query", args{"sql": sql}), "refused")
	}
	fails(t, write.Call("query", args{"sql": "INSERT INTO orders VALUES (1, 99, 0)"}), "onstraint")
	fails(t, full.Call("query", args{"sql": "DROP TABLE orders ("}), "refused")

	// A cap cuts what comes back, and never the change.
	r := succeeds(t, write.CallApproved("query", args{"sql": "INSERT INTO orders VALUES (1, 1, 0), (2, 1, 0), (3, 1, 0) RETURNING id", "limit": 1}))
	equal(t, r.Structured.Get("rows").Raw, "[[1]]")
	equal(t, r.Structured.Get("truncated").Exists(), true)
	equal(t, succeeds(t, full.Call("query", args{"sql": "DELETE FROM orders"})).Text, `{"rowsAffected":3}`)
	unchanged("all that")
}

func (e *engine) testTransactions(t *testing.T) {
	unchanged := e.watch(t)
	c := e.open(t, config.Full)
	run := func(sql string) args { return args{"sql": sql} }

	fails(t, c.Call("query", run("DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (2, 'again')")), "rolled back")
	unchanged("half a call")
	fails(t, c.Call("query", run("begin; DELETE FROM t WHERE id = 1")), "left a transaction open")
	unchanged("an open transaction")
	fails(t, c.Call("query", run("BEGIN")), "left a transaction open")
	succeeds(t, c.Call("query", run("/* try */ BEGIN; DELETE FROM t; ROLLBACK")))
	unchanged("a rollback")

	r := succeeds(t, c.Call("query", run("INSERT INTO t VALUES (5, 'five'); SELECT count(*) AS n FROM t")))
	equal(t, r.Text, `{"results":[{"rowsAffected":1},{"columns":["n"],"rows":[[4]],"rowCount":1}]}`)
	equal(t, rows(t, c, "SELECT count(*) FROM t"), "[[4]]")
	succeeds(t, c.Call("query", run("BEGIN; DELETE FROM t WHERE id = 5; COMMIT")))
	unchanged("an insert and its delete")
}

// testSession goes past the classifier both ways: by approval, and by its being wrong.
func (e *engine) testSession(t *testing.T) {
	approved, misjudged := e.open(t, ""), e.without(t, true, false)
	before := rows(t, misjudged, e.probe)
	for _, sql := range e.dirty {
		succeeds(t, approved.CallApproved("query", args{"sql": sql}))
		equal(t, succeeds(t, approved.CallApproved("query", args{"sql": e.probe})).Structured.Get("rows").Raw, before)
		misjudged.Call("query", args{"sql": sql})
		equal(t, rows(t, misjudged, e.probe), before)
	}
}
