package sqlclass

import "testing"

var sqliteCases = cases{
	Read: {
		`SELECT "update", [update] FROM t WHERE id IN (?, ?2, :a, @b, $c)`,
		"VALUES (1)", "EXPLAIN DELETE FROM t", "EXPLAIN QUERY PLAN UPDATE t SET a = 1",
		"PRAGMA table_info(t)", "PRAGMA table_info = t", "PRAGMA query_only",
		"SELECT j -> 'a' ->> 'b' FROM t",
		"SELECT 1--1; DELETE FROM t",
		"SELECT 1 /*! ; DELETE FROM t */",
		"SELECT [a; DELETE FROM t; --] FROM t",
		"SELECT bm25(docs), snippet(docs, 0, '[', ']', '…', 8) FROM docs WHERE docs MATCH 'a'",
	},
	Write: {
		"INSERT OR REPLACE INTO t VALUES (?) RETURNING id",
		"INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET a = excluded.a",
		"WITH old AS (SELECT 1) DELETE FROM t WHERE id IN old",
		"UPDATE t AS x SET a = u.a FROM u WHERE x.id = u.id",
	},
	Destructive: {
		"SELECT load_extension('x')", `SELECT "LOAD_EXTENSION"('x')`, "SELECT fts3_tokenizer('x')",
		"ATTACH 'f' AS f", "DETACH f", "VACUUM INTO 'f'", "ANALYZE", "REINDEX", "BEGIN", "SAVEPOINT s",
		"PRAGMA query_only=0", "PRAGMA query_only(0)", "PRAGMA main.[query_only] = off", "EXPLAIN PRAGMA query_only=0",
		"PRAGMA writable_schema=1", "PRAGMA optimize", "PRAGMA wal_checkpoint", "PRAGMA incremental_vacuum",
		"SELECT * FROM pragma_optimize", "SELECT 1 WHERE 1 IN pragma_optimize(2)",
		"SELECT 1 /* a /* b */ ; DELETE FROM t; -- */",
		`SELECT '\'; DELETE FROM t; --'`,
		"WITH a AS (SELECT 1) DELETE FROM t",
		"DELETE FROM t WHERE 1", "DELETE FROM t WHERE true", "DELETE FROM t WHERE id IS id", "DELETE FROM t WHERE ?",
		"DELETE FROM t WHERE 'a' LIKE 'a'", "DELETE FROM t WHERE 'a' = 'A' COLLATE nocase", "DELETE FROM t WHERE 1 IN u",
		"UPDATE t SET a = 1 FROM u WHERE u.id = 1",
		"UPDATE sqlite_master SET sql = '' WHERE name = 't'", "INSERT INTO sqlite_dbpage VALUES (1, x'00')",
	},
	Unknown: {
		"SELECT [a]]b] FROM t",
		"SELECT $a(') ; DELETE FROM t; SELECT $b(')",
		"SELECT * FROM made_up(1)", "SELECT * FROM pragma_made_up",
		"SELECT raise(abort, 'x')",
	},
}

func TestSQLite(t *testing.T) { sqliteCases.check(t, SQLite) }
