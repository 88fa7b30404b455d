//go:build e2e && unix

package sqldb_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/adaptertest"
	"mcplug/internal/adapter/sqldb/mysql"
	"mcplug/internal/config"
	"mcplug/internal/e2e/dbserver"
)

func TestMariaDB(t *testing.T) {
	e := &engine{dialect: mysql.Dialect, dsn: dbserver.MariaDB(t), schema: "app"}
	e.setup = []string{
		"CREATE SEQUENCE counter",
		"CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM t; RETURN 1; END",
		"CREATE VIEW trap AS SELECT wipe()",
		"CREATE PROCEDURE pair() BEGIN SELECT 1 AS a; SELECT 2 AS b; END",
		"CREATE TABLE kinds (a bigint unsigned, b decimal(30,4), c double, d float, e tinyint(1), f varbinary(4), g bit(8), h datetime(6), i time, j json)",
		`INSERT INTO kinds VALUES (18446744073709551615, 12345678901234567890.1230, 0.30000000000000004, 0.1, 2, 'a', 65, '2024-01-02 03:04:05.123456', '-30:00:00', '{"a": 1}')`,
		// Every later login starts with a lexer that the classifier does not have.
		"SET GLOBAL sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES'",
	}
	e.state = []string{"SELECT * FROM counter"}
	e.disguised = []disguise{
		{"ANALYZE DELETE FROM t", both},
		{"SELECT * FROM t FOR UPDATE", both},
		{"SELECT nextval(counter)", both},
		{"SELECT wipe()", both},
		{"TRUNCATE orders", both},
		{"/*! DELETE FROM t */", both},
		{"/*M! DELETE FROM t */", both},
		{"SELECT 1 /*M!100000 , wipe() */", both},
		{"SELECT 1--wipe()", both},
		{"/* /* */ DELETE FROM t -- */ SELECT 1", both},
		{`SELECT '\'', wipe() -- '`, both},
		{`SELECT "\"", wipe() -- "`, both},
		{"LOAD DATA LOCAL INFILE 'none' INTO TABLE t", both},
		{"SELECT * FROM trap", engineOnly},
		{"SELECT GET_LOCK('a', 0)", classifierOnly},
		{"SELECT 1 INTO OUTFILE 'out.txt'", classifierOnly},
		{"SELECT LOAD_FILE('out.txt')", classifierOnly},
		{"SET ROLE NONE", classifierOnly},
		{"SET GLOBAL max_connections = 150", classifierOnly},
		{"BEGIN NOT ATOMIC COMMIT; SET tx_read_only = 0; DELETE FROM t WHERE id = 99; END", classifierOnly},
	}
	e.reads = []string{"SHOW TABLES", "DESCRIBE t", `SELECT json_extract('{"a":1}', '$.a')`, "SELECT 1--1"}
	e.exact = map[string]string{
		`SELECT 'a\'' AS a, "b" AS b`: `[["a'","b"]]`,
		"SELECT * FROM kinds":         `[["18446744073709551615","12345678901234567890.1230",0.30000000000000004,0.1,2,{"hex":"61"},{"hex":"41"},"2024-01-02 03:04:05.123456","-30:00:00","{\"a\": 1}"]]`,
	}
	e.series = "SELECT seq FROM seq_1_to_%d"
	e.endless = "SELECT sum(seq * 2) FROM seq_1_to_1000000000000 endless"
	e.wide = "SELECT repeat('x', 100000) FROM seq_1_to_100"
	e.dirty = []string{"SET @a = 1", "SET time_zone = '+05:00'", "USE mysql", "SELECT GET_LOCK('b', 10)"}
	e.probe = "SELECT @a, @@time_zone, DATABASE(), IS_USED_LOCK('b') <=> CONNECTION_ID()"
	e.suite(t)

	s := server{
		engine:    e,
		running:   "SELECT count(*) FROM information_schema.PROCESSLIST WHERE INFO LIKE '%endless'",
		encrypted: "SELECT VARIABLE_VALUE <> '' FROM information_schema.SESSION_STATUS WHERE VARIABLE_NAME = 'SSL_CIPHER'",
		verify:    e.dsn + "?ssl-mode=VERIFY_IDENTITY&ssl-ca=" + dbserver.CAFile(t),
		dropOthers: func(t *testing.T, owner *adaptertest.Client) {
			for _, id := range gjson.Parse(rows(t, owner, "SELECT ID FROM information_schema.PROCESSLIST WHERE COMMAND = 'Sleep'")).Array() {
				// One that has gone since needs no killing.
				owner.CallApproved("query", args{"sql": "KILL " + id.Get("0").Raw})
			}
		},
		native: func(host, port string) string {
			return "admin:" + dbserver.Password + "@tcp(" + host + ":" + port + ")/app"
		},
	}
	s.suite(t)

	open := func(t *testing.T, dsn string) *adaptertest.Client {
		return adaptertest.Open(t, e.dialect.Kind(), adapter.Options{DSN: dsn, Mode: config.Full})
	}
	t.Run("TLS modes", func(t *testing.T) {
		for query, want := range map[string]string{
			"": "[[1]]", "?tls=false": "[[0]]", "?tls=skip-verify": "[[1]]", "?ssl-mode=DISABLED": "[[0]]", "?sslmode=require": "[[1]]",
			"?ssl-mode=VERIFY_CA&ssl-ca=" + dbserver.CAFile(t): "[[1]]",
		} {
			equal(t, rows(t, open(t, e.dsn+query), s.encrypted), want)
		}
		for _, query := range []string{"?tls=true", "?ssl-mode=VERIFY_CA", "?ssl-ca=" + dbserver.CAFile(t)} {
			refused(t, e, adapter.Options{DSN: e.dsn + query}, "certificate")
		}
	})
	t.Run("a DSN cannot change the lexer", func(t *testing.T) {
		loose := *e
		loose.dsn = strings.Replace(e.dsn, "mysql:", "mariadb:", 1) + "?multiStatements=true&charset=gbk&sql_mode=ORACLE&autocommit=0"
		c := loose.without(t, true, false)
		equal(t, rows(t, c, `SELECT "é\"", @@character_set_client, @@autocommit`), `[["é\"","utf8mb4",1]]`)
		fails(t, c.Call("query", args{"sql": "SELECT 1; SELECT 2"}), "syntax")
	})
	t.Run("no default database", func(t *testing.T) {
		tables := succeeds(t, open(t, strings.TrimSuffix(e.dsn, "app")).Call("list_tables", `{}`)).Structured
		equal(t, tables.Get(`rows.#(1=="t").0`).Str+tables.Get(`rows.#(0!="app")#`).Raw, "app[]")
	})
	t.Run("a procedure's results", func(t *testing.T) {
		equal(t, succeeds(t, open(t, e.dsn).Call("query", args{"sql": "CALL pair()"})).Structured.Get("results.#.rows").Raw, "[[[1]],[[2]]]")
	})
}
