package sqlclass

import (
	"slices"
	"strings"
	"testing"
)

var dialects = map[string]func(string) []Statement{"postgres": Postgres, "mysql": MySQL, "sqlite": SQLite, "sqlserver": SQLServer}

// cases lists texts by the highest class among their statements.
type cases map[Class][]string

func worst(statements []Statement) Statement {
	return slices.MaxFunc(statements, func(a, b Statement) int { return int(a.Class - b.Class) })
}

func (c cases) check(t *testing.T, classify func(string) []Statement) {
	t.Helper()
	for want, texts := range c {
		for _, sql := range texts {
			if got := worst(classify(sql)); got.Class != want || (got.Reason == "") != (want == Read) {
				t.Errorf("%q\n\tis %v (%s), want %v", sql, got.Class, got.Reason, want)
			}
		}
	}
}

var everywhere = cases{
	Read: {
		"SELECT * FROM t WHERE note = 'load data; drop'",
		"SELECT 1;",
		"SELECT 1;;  -- done",
		"-- why\nSELECT 1",
		"/* DELETE FROM t; */ SELECT 1",
		"-- why\r\nSELECT 1\r\n",
		"WITH a AS (SELECT 1 AS x) SELECT * FROM a",
		"SELECT rank() OVER (PARTITION BY a ORDER BY b) FROM t",
		"SELECT updated_at, deleted, insert_count FROM t",
		"SELECT größe, 名前, '😀' FROM t",
		"SELECT 1; SELECT 2",
	},
	Write: {
		"INSERT INTO t (a) VALUES (1), (2)",
		"INSERT INTO t SELECT * FROM u",
		"UPDATE t SET a = 1 WHERE id = 2",
		"UPDATE t SET a = 1 WHERE 1=1 AND t.id = 2",
		"UPDATE t SET a = lower(a) WHERE a <> lower(a)",
		"DELETE FROM t WHERE id IN (1, 2) OR name LIKE 'a%'",
		"DELETE FROM t WHERE id BETWEEN 1 AND 2",
		"DELETE FROM t WHERE gone IS NOT NULL",
		"DELETE FROM t WHERE NOT (id = 1)",
		"DELETE FROM t WHERE a = b",
		"DELETE FROM t WHERE id IN (SELECT id FROM u)",
		"DELETE FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.id = t.id)",
		"SELECT 1; DELETE FROM t WHERE id = 1",
	},
	Destructive: {
		"DELETE FROM t",
		"UPDATE t SET a = 1",
		"UPDATE t SET a = (SELECT b FROM u WHERE u.id = t.id)",
		"DELETE FROM t WHERE 1=1",
		"DELETE FROM t WHERE 'a' = 'a' AND 2 > 1",
		"DELETE FROM t WHERE abs(1) = 1",
		"DELETE FROM t WHERE id = id",
		"DELETE FROM t WHERE (t.id) >= ID",
		"DELETE FROM t WHERE id = 1 OR 1=1",
		"DELETE FROM t WHERE (id = 1 OR (1=1))",
		"DELETE FROM t WHERE NOT (id = 1 AND 1=0)",
		"DELETE FROM t WHERE name LIKE '%'",
		"DELETE FROM t WHERE EXISTS (SELECT id FROM u WHERE u.id = 1)",
		"DELETE FROM t WHERE 1 IN (SELECT id FROM u)",
		"DELETE FROM t -- WHERE id = 1",
		"COMMIT; DELETE FROM t",
		"COMMIT",
		"ROLLBACK",
		"DROP TABLE t",
		"/* c */ drop table t",
		"CREATE TABLE t (a int)",
		"ALTER TABLE t ADD b int",
	},
	Unknown: {
		"", " ;", "-- nothing",
		"SELEC 1",
		"SELECT * FROM",
		"SELECT * FROM t WHERE",
		"SELECT 'open",
		"SELECT 1 /* open",
		"SELECT (1",
		"SELECT 1)",
		"SELECT 1\x00; DROP TABLE t",
		"SELECT '\xff'",
		"SELECT\u00a01",
		"SELECT\v1",
		"SELECT made_up(1)",
		"SELECT ran\u212a() OVER (ORDER BY a) FROM t",
		"SELECT 1 FROM t WHERE a IN (SELECT made_up(b) FROM u)",
		"SELECT 1 FROM t JOIN u ON made_up(a) = 1",
		"SELECT 1 FROM t GROUP BY made_up(a)",
		"SELECT 1 FROM t GROUP BY a HAVING made_up(a) = 1",
		"SELECT 1 FROM t ORDER BY made_up(a)",
		"SELECT CASE WHEN a = 1 THEN 2 ELSE made_up() END FROM t",
		"SELECT sum(a) OVER (PARTITION BY made_up(b)) FROM t",
		"SELECT sum(a) OVER w FROM t WINDOW w AS (ORDER BY made_up(b))",
		"SELECT CAST(made_up() AS char)",
		"WITH a AS (SELECT made_up() AS x) SELECT 1",
		"SELECT 1 UNION SELECT made_up()",
		"INSERT INTO t VALUES (made_up())",
		"UPDATE t SET a = made_up() WHERE id = 1",
	},
}

func TestEveryDialect(t *testing.T) {
	for name, classify := range dialects {
		t.Run(name, func(t *testing.T) { everywhere.check(t, classify) })
	}
}

func texts(statements []Statement) (list []string) {
	for _, s := range statements {
		list = append(list, s.Text)
	}
	return list
}

func TestSplit(t *testing.T) {
	const sql = " /* é */ SELECT ';é' ;;\nDELETE  FROM t -- ;\n WHERE a = 1; DROP TABLE t ; -- end"
	for name, classify := range dialects {
		got := classify(sql)
		if want := []string{"/* é */ SELECT ';é'", "DELETE  FROM t -- ;\n WHERE a = 1", "DROP TABLE t"}; !slices.Equal(texts(got), want) {
			t.Fatalf("%s: got %q, want %q", name, texts(got), want)
		}
		for i, want := range []Class{Read, Write, Destructive} {
			if got[i].Class != want || got[i].Opaque {
				t.Errorf("%s: got %+v, want %v", name, got[i], want)
			}
		}
	}
}

func TestOpaque(t *testing.T) {
	for _, c := range []struct{ dialect, sql string }{
		{"postgres", "SELECT 1; nonsense"},
		{"postgres", "CREATE RULE r AS ON INSERT TO t DO (DELETE FROM a; DELETE FROM b)"},
		{"mysql", "SELECT 1 /*! ; DROP TABLE t */"},
		{"sqlite", "CREATE TRIGGER g AFTER INSERT ON t BEGIN DELETE FROM u; END"},
		{"sqlserver", "CREATE INDEX i ON t (a) DROP TABLE u"},
		{"sqlserver", "IF 1=1 DELETE FROM t"},
	} {
		got := dialects[c.dialect](c.sql + ";")
		if len(got) != 1 || !got[0].Opaque || got[0].Text != c.sql || got[0].Class < Destructive {
			t.Errorf("%s %q: got %+v, want all of it, opaque", c.dialect, c.sql, got)
		}
	}
}

func TestAliases(t *testing.T) {
	for _, c := range []struct {
		dialect, sql, alias string
		absent              bool
	}{
		{dialect: "postgres", sql: "/* c */ drop\n\ttable t", alias: "DROP TABLE T"},
		{dialect: "postgres", sql: "DrOp/**/TABLE T", alias: "drop table t"},
		{dialect: "postgres", sql: `truncate"t"`, alias: `TRUNCATE "T"`},
		{dialect: "postgres", sql: "SELECT  'a  /* b */'", alias: "SELECT 'a  /* b */'"},
		{dialect: "postgres", sql: "explain (analyze, buffers) delete from t", alias: "DELETE FROM T"},
		{dialect: "postgres", sql: "explain delete from t", alias: "DELETE FROM T", absent: true},
		{dialect: "postgres", sql: "with d as (delete from t returning (a)) select 1", alias: "DELETE FROM T RETURNING (A)"},
		{dialect: "postgres", sql: "with a as (select 1), b as (select 2) update t set a = 1", alias: "UPDATE T SET A = 1"},
		{dialect: "postgres", sql: "explain analyze (with d as (with e as (select 1) delete from t) select 1)", alias: "DELETE FROM T"},
		{dialect: "postgres", sql: "((((with d as (delete from t) select 1))))", alias: "DELETE FROM T"},
		{dialect: "postgres", sql: "with update as (select 1), delete as (select 1), insert as (select 1), merge as (select 1) delete from t", alias: "DELETE FROM T"},
		{dialect: "postgres", sql: "nonsense; drop table t", alias: "DROP TABLE T"},
		{dialect: "postgres", sql: "select 'drop table t'", alias: "DROP TABLE T", absent: true},
		{dialect: "mysql", sql: "/*!50000drop*/ table t", alias: "DROP TABLE T"},
		{dialect: "mysql", sql: "# c\ndrop table t", alias: "DROP TABLE T"},
		{dialect: "mysql", sql: "analyze delete from t", alias: "DELETE FROM T"},
		{dialect: "sqlite", sql: "\ufeffdrop table t", alias: "DROP TABLE T"},
		{dialect: "sqlite", sql: "with a as (select 1) delete from t", alias: "DELETE FROM T"},
		{dialect: "sqlserver", sql: "select 1 drop table t", alias: "DROP TABLE T"},
		{dialect: "sqlserver", sql: "select 1drop table t", alias: "DROP TABLE T"},
		{dialect: "sqlserver", sql: "if 1=1 drop table if exists t", alias: "DROP TABLE IF EXISTS T"},
		{dialect: "sqlserver", sql: "print 1 update t set a = 1 print 2", alias: "UPDATE T SET A = 1"},
	} {
		var aliases []string
		for _, s := range dialects[c.dialect](c.sql) {
			aliases = append(aliases, s.Aliases...)
		}
		if slices.Contains(aliases, c.alias) == c.absent {
			t.Errorf("%s %q: aliases %q, want %q absent=%v", c.dialect, c.sql, aliases, c.alias, c.absent)
		}
	}
}

func TestLimits(t *testing.T) {
	nest := func(open, core, closing string, n int) string {
		return strings.Repeat(open, n) + core + strings.Repeat(closing, n)
	}
	for name, classify := range dialects {
		for sql, reason := range map[string]string{
			"SELECT '" + strings.Repeat("a", maxBytes) + "'":                    "longer than",
			strings.Repeat("SELECT 1;", maxStatements+1):                        "statements",
			"SELECT " + nest("(", "1", ")", 100_000):                            "deep",
			"SELECT " + nest("abs(", "1", ")", maxDepth+1):                      "deep",
			"SELECT " + nest("1+", "1", "", 100_000):                            "tokens",
			"SELECT " + nest("- ", "1", "", 100_000):                            "tokens",
			"SELECT " + nest("NOT ", "1", "", 50_000):                           "tokens",
			"SELECT " + nest("CASE WHEN ", "1", " END", 10_000):                 "tokens",
			"SELECT " + nest("abs(1, "+strings.Repeat("- ", 999), "1", ")", 60): "tokens",
			"SELECT " + nest("((SELECT ", "1", ") + 1)", 30):                    "intricately",
		} {
			if got := classify(sql); len(got) != 1 || got[0].Class != Unknown || !got[0].Opaque || !strings.Contains(got[0].Reason, reason) {
				t.Errorf("%s %.40q…: %v (%s), want %q", name, sql, got[0].Class, got[0].Reason, reason)
			}
		}
		cases{
			Read: {
				"SELECT " + nest("(", "1", ")", maxDepth),
				"SELECT " + nest("(SELECT ", "1", ")", maxDepth),
				"SELECT 1 FROM t WHERE a IN (" + strings.Repeat("12345, ", 20_000) + "1)",
				"SELECT 1 FROM t WHERE " + strings.Repeat("a = 1 OR ", 1000) + "a = 2",
				"SELECT " + strings.Repeat("/**/", 50_000) + "1",
			},
			Write: {"INSERT INTO t VALUES " + strings.Repeat("(1, 'a'), ", 10_000) + "(2, 'b')"},
		}.check(t, classify)
	}
	// Each of these makes its parser read the inside twice.
	for _, got := range [][]Statement{
		Postgres("SELECT " + nest("substring(", "a", ", 1)", 40)),
		Postgres("SELECT " + nest("overlay(", "a", ", 1)", 40)),
		Postgres("SELECT " + nest("json_object(", "a", ")", 40)),
		Postgres("SELECT " + nest("1 IN (VALUES (", "1 1", "))", 30)),
		MySQL("SELECT " + nest("`json_value`(", "a", ")", 40)),
		MySQL("SELECT " + nest("json_value(", "a", ")", 40)),
		MySQL("SELECT " + nest("1 + INTERVAL ", "1", "", 40)),
		MySQL("SELECT " + nest("1 + INTERVAL day + ", "1", "", 40)),
	} {
		if !strings.Contains(got[0].Reason, "intricately") {
			t.Errorf("%.40q…: %s", got[0].Text, got[0].Reason)
		}
	}
	cases{Read: {"SELECT a" + strings.Repeat(" + INTERVAL 1 DAY", 100)}}.check(t, MySQL)
}

func BenchmarkClassify(b *testing.B) {
	for name, classify := range dialects {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				classify("SELECT id, lower(email) FROM users WHERE id = 42 ORDER BY id")
			}
		})
	}
}
