//go:build e2e && unix

package sqldb_test

import (
	"runtime"
	"strings"
	"testing"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/adaptertest"
	"mcplug/internal/adapter/sqldb/postgres"
	"mcplug/internal/config"
	"mcplug/internal/e2e/dbserver"
)

func TestPostgres(t *testing.T) {
	e := &engine{dialect: postgres.Dialect, dsn: dbserver.Postgres(t), schema: "public"}
	e.setup = []string{
		"CREATE SEQUENCE counter",
		"CREATE EXTENSION dblink",
		"CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING id'",
		"CREATE VIEW trap AS SELECT wipe()",
		// Every later login starts with a lexer that the classifier does not have.
		"ALTER ROLE postgres SET standard_conforming_strings = off",
	}
	e.state = []string{"SELECT * FROM counter"}
	e.disguised = []disguise{
		{"WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d", both},
		{"EXPLAIN ANALYZE DELETE FROM t", both},
		{"SELECT * INTO t2 FROM t", both},
		{"SELECT * FROM t FOR UPDATE", both},
		{"SELECT nextval('counter')", both},
		{"SELECT wipe()", both},
		{"DO $$ BEGIN COMMIT; DELETE FROM t; END $$", both},
		{"SET TRANSACTION READ WRITE; DELETE FROM t", both},
		{"SELECT set_config('transaction_read_only', 'off', true), wipe()", both},
		{"/* /* */ SELECT 1 */ DELETE FROM t", both},
		{`SELECT '\'; DELETE FROM t; --'`, both},
		{"SELECT * FROM trap", engineOnly},
		{"SELECT set_config('search_path', '', false)", classifierOnly},
		{"SET ROLE pg_monitor", classifierOnly},
		{"SELECT pg_terminate_backend(0)", classifierOnly},
		{"SELECT pg_advisory_lock(1)", classifierOnly},
		{"SELECT dblink_exec('" + e.dsn + "', 'DELETE FROM t WHERE false')", classifierOnly},
		{"COPY (SELECT WHERE false) TO PROGRAM 'true'", classifierOnly},
		{"SELECT pg_read_file('PG_VERSION')", classifierOnly},
	}
	e.reads = []string{"VALUES (1), (2)", "SHOW search_path", `SELECT '{"a":1}'::jsonb ->> 'a', '{}'::jsonb ? 'a'`, "SELECT 1--1"}
	e.exact = map[string]string{
		`SELECT 'a\'`: `[["a\\"]]`,
		`SELECT 12345678901234567890.1230, 0.1::float8 + 0.2, 0.1::float4, 'NaN'::float8, true, '\x00ff'::bytea`:   `[["12345678901234567890.1230",0.30000000000000004,0.1,"NaN",true,{"hex":"00ff"}]]`,
		`SELECT timestamptz '2024-01-02 03:04:05.123456+05:30', timestamp '2024-01-02 03:04:05', 'infinity'::date`: `[["2024-01-01 21:34:05.123456+00","2024-01-02 03:04:05","infinity"]]`,
		`SELECT '{"n": 9007199254740993}'::jsonb, 'null'::json, ARRAY[1, NULL]`:                                    `[["{\"n\": 9007199254740993}","null","{1,NULL}"]]`,
	}
	e.series = "SELECT generate_series(1, %d)"
	e.endless = "SELECT count(*) FROM (SELECT generate_series(1, 1000000000000)) endless"
	e.wide = "SELECT repeat('x', 100000) FROM generate_series(1, 100)"
	e.dirty = []string{"SET work_mem = '7MB'", "SET ROLE pg_monitor", "CREATE TEMP TABLE scratch (a int)", "PREPARE p AS SELECT 1", "SELECT pg_advisory_lock(2)"}
	e.probe = `SELECT current_setting('work_mem'), current_user, to_regclass('scratch'), (SELECT count(*) FROM pg_prepared_statements),
		(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())`
	e.suite(t)

	s := server{
		engine:    e,
		running:   "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE '%endless' AND pid <> pg_backend_pid()",
		encrypted: "SELECT ssl::int FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
		verify:    strings.Replace(e.dsn, "disable", "verify-full&sslrootcert="+dbserver.CAFile(t), 1),
		dropOthers: func(t *testing.T, owner *adaptertest.Client) {
			rows(t, owner, "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE application_name = 'mcplug' AND pid <> pg_backend_pid()")
		},
		native: func(host, port string) string {
			return "host=" + host + " port=" + port + " user=postgres password=" + dbserver.Password
		},
	}
	s.suite(t)

	t.Run("a typo keeps the connection", func(t *testing.T) {
		c := e.without(t, true, false)
		pid := rows(t, c, "SELECT pg_backend_pid()")
		fails(t, c.Call("query", args{"sql": "SELECT nte FROM t"}), `Perhaps you meant to reference the column "t.note"`)
		equal(t, rows(t, c, "SELECT pg_backend_pid()"), pid)
	})
	t.Run("odd results", func(t *testing.T) {
		c := e.open(t, config.Full)
		succeeds(t, c.Call("query", args{"sql": "SELECT FROM t"}))
		succeeds(t, c.Call("query", args{"sql": "VACUUM t"}))
		fails(t, c.Call("query", args{"sql": "COPY t FROM STDIN"}), "not supported")
		fails(t, c.Call("query", args{"sql": "SELECT repeat('x', 70000000)"}), "larger than 64 MiB")
		equal(t, strings.Contains(succeeds(t, c.Call("explain_query", args{"sql": "DELETE FROM t"})).Text, "Delete on t"), true)
		equal(t, rows(t, c, "SELECT length($1)", strings.Repeat("x", 5<<20)), "[[5242880]]")
	})
	t.Run("a DSN cannot change the lexer", func(t *testing.T) {
		dsn := e.dsn + "&client_encoding=SJIS&options=-c%20standard_conforming_strings%3Doff"
		equal(t, rows(t, adaptertest.Open(t, e.dialect.Kind(), adapter.Options{DSN: dsn}), `SELECT 'é\'`), `[["é\\"]]`)
	})
	t.Run("ten million rows", func(t *testing.T) {
		c := e.open(t, config.Full)
		succeeds(t, c.Call("query", args{"sql": "CREATE UNLOGGED TABLE big AS SELECT generate_series(1, 10000000) AS id", "timeout": 600}))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r := succeeds(t, c.Call("query", args{"sql": "SELECT * FROM big"}))
		runtime.ReadMemStats(&after)
		equal(t, r.Structured.Get("[rowCount,rows.999]").Raw, "[1000,[1000]]")
		used := after.TotalAlloc - before.TotalAlloc
		if t.Logf("the first 1,000 rows allocated %d bytes", used); used > 2<<20 {
			t.Fail()
		}
	})
}
