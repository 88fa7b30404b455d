package sqlclass

import (
	"slices"
	"testing"
)

var sqlserverCases = cases{
	Read: {
		`SELECT [update], "delete", @delete, #drop.a, a@exec FROM #drop WHERE id = @p1`,
		"SELECT (a).value('.', 'int') FROM t",
		"SELECT [a]]b] FROM t", "SELECT [a]]; DELETE FROM t; --] FROM t",
		"SELECT 1 /* a /* nested */ ; DELETE FROM t; */",
		"SELECT 1--1; DELETE FROM t",
		"SELECT 1 OPTION (OPTIMIZE FOR (@p1 = 1, @p2 UNKNOWN), MERGE JOIN)",
		"SELECT N'😀' AS [é], a FROM t SELECT 2",
	},
	Write: {
		"SELECT 1 DELETE FROM t WHERE id = 1",
		"INSERT t (a) OUTPUT inserted.id VALUES (@p1)",
		"INSERT INTO t DEFAULT VALUES",
		"DELETE TOP (10) t OUTPUT deleted.id INTO log (id) WHERE a < 1",
		"UPDATE x SET a = CASE WHEN b = 1 THEN 1 END FROM t x JOIN u ON x.id = u.id WHERE u.b = 1",
		"UPDATE t SET a += 1 FROM t x WHERE x.id = 1",
		"MERGE INTO t AS x USING u ON x.id = u.id WHEN MATCHED THEN UPDATE SET a = u.a WHEN NOT MATCHED THEN INSERT (a) VALUES (u.a);",
	},
	Destructive: {
		"SELECT 1 DELETE FROM t", "SELECT 1 AS a UPDATE t SET a = 1", "SELECT * FROM t DROP TABLE t", "SELECT 'a'DELETE t",
		"SELECT 1 COMMIT", "SELECT 1 SET ROWCOUNT 1", "SELECT 1 SHUTDOWN", "SELECT * FROM t SHUTDOWN", "SELECT * FROM t CHECKPOINT",
		"SELECT 1 WAITFOR DELAY '00:01'", "SELECT 1 END CONVERSATION @h", "SELECT 1 USE master",
		"UPDATE t SET a = 1 WHERE id = 1 SET ROWCOUNT 1", "SELECT 1 UPDATE STATISTICS t",
		"EXEC xp_cmdshell 'dir'", "SELECT 1 EXEC('DELETE FROM t')", "EXECUTE AS LOGIN = 'sa'",
		"SELECT * FROM OPENROWSET(BULK 'f', SINGLE_CLOB) x", "SELECT * FROM OPENROWSET('p', 'c', 'DELETE FROM t')",
		"SELECT * FROM OPENQUERY(s, 'SELECT 1')", "SELECT * FROM OPENDATASOURCE('p', 'c').d.dbo.t", "SELECT * FROM s.d.dbo.t",
		"SELECT * INTO t2 FROM t", "SELECT a INTO #t FROM t UNION SELECT 1",
		"SELECT * FROM t WITH (UPDLOCK)", "SELECT * FROM t WITH (NOLOCK, TABLOCKX)", "SELECT * FROM t (XLOCK)",
		"SELECT NEXT VALUE FOR s", "SELECT @p1 = 1",
		"DECLARE @a int", "BEGIN TRAN", "DBCC FREEPROCCACHE", "BACKUP DATABASE d TO DISK = 'f'", "BULK INSERT t FROM 'f'", "KILL 1",
		"WITH a AS (SELECT * FROM t) DELETE FROM a",
		"INSERT INTO u SELECT * FROM (DELETE FROM t OUTPUT deleted.*) d",
		"MERGE t USING u ON 1=1 WHEN MATCHED THEN DELETE;",
		"MERGE t USING u ON t.id = u.id WHEN NOT MATCHED BY SOURCE THEN DELETE;",
		"DELETE t FROM t, u WHERE u.id = 1",
		`SELECT '\' DELETE FROM t --'`,
	},
	Unknown: {
		"xp_cmdshell 'dir'", "[sp_configure]", "dbo.p", "p",
		"SELECT dbo.f(1)", "SELECT dbo.len('a')", "SELECT * FROM dbo.f(1)", "SELECT * FROM t CROSS APPLY dbo.string_split(a, ',')",
		"SELECT * FROM sys.fn_get_audit_file('f', DEFAULT, DEFAULT)", "SELECT * FROM ::fn_trace_gettable('f', 1)",
		"SELECT * FROM [sys.dm_exec_sql_text](1)", "SELECT a.value('.', 'int') FROM t", "SELECT t::f(1)", "SELECT {fn f(1)}",
		"SELECT * FROM t PIVOT (dbo.f(a) FOR b IN (c)) p",
		"SELECT 1DELETE FROM t", "SELECT 1eDELETE FROM t", "SELECT 1.eDELETE FROM t", "SELECT 0xUPDATE t SET a = 1",
		"SELECT $1DELETE FROM t", "SELECT £1DELETE FROM t", `SELECT \DELETE FROM t`,
		"SELECT 1\u200bDELETE FROM t", "SELECT 1\x01DELETE FROM t", "SELECT 1 -- c\rDELETE FROM t",
		"SELECT 1\nGO\nSELECT 2", "SELECT ?", "SELECT 1 a DISABLE TRIGGER ALL ON t",
	},
}

func TestSQLServer(t *testing.T) { sqlserverCases.check(t, SQLServer) }

// The parser takes many of these without an error.
func TestSQLServerMalformed(t *testing.T) {
	cases{Unknown: {
		"SELECT", "SELECT FROM t", "SELECT a, FROM t", "SELECT 1 FROM t,", "SELECT * FROM t ORDER BY", "SELECT a FROM t GROUP BY",
		"SELECT 1 a b c", "SELECT 1 a b c DELETE FROM t", "SELECT * FROM t x y", "SELECT * FROM 1", "SELECT * FROM t WHERE a",
		"SELECT * FROM t JOIN", "SELECT * FROM t JOIN u", "SELECT 1 UNION", "SELECT 1 AS", "SELECT a. FROM t", "SELECT [a",
		"SELECT CASE WHEN a = 1 THEN 2", "SELECT DELETE FROM t", "SELECT a AS INSERT FROM t", "SELECT 1 AS INTO",
		"SELECT * FROM t WITH (DELETE FROM t)", "SELECT * FROM t OPTION (dbo.f(1))", "SELECT * FROM t OPTION (DELETE t)",
		"SELECT * FROM t FOR XML dbo.f(1)", "SELECT sum(a) OVER (dbo.f(1)) FROM t", "SELECT * FROM t LIMIT 1",
		"SELECT * FROM t FOR UPDATE", "WITH a AS (SELECT 1)", "WITH", "INSERT INTO t", "UPDATE t", "DELETE", "DELETE FROM t WHERE",
		"SELECT 1 OPTION (OPTIMIZE FOR (@a = @b = NULL) INSERT)", "WITH a (NEXT VALUE FOR s) AS (SELECT 1) SELECT 1",
		"SELECT * FROM OPENJSON(j) WITH (a int '$' b int)",
		"MERGE t", "()", "SELECT 1 label: SELECT 2",
	}}.check(t, SQLServer)
}

// The parser would never return from this hint.
func TestSQLServerHintsAreNotParsed(t *testing.T) {
	cases{Read: {"SELECT 1 OPTION (OPTIMIZE FOR (@a = @b = NULL))"}}.check(t, SQLServer)
}

func TestSQLServerSplitsWithoutSemicolons(t *testing.T) {
	got := SQLServer("/* a */ SELECT N'😀' UNION SELECT 2 DELETE FROM t WHERE a = 1\nINSERT u SELECT 3 DROP TABLE t")
	want := []string{"/* a */ SELECT N'😀' UNION SELECT 2", "DELETE FROM t WHERE a = 1", "INSERT u SELECT 3", "DROP TABLE t"}
	if !slices.Equal(texts(got), want) {
		t.Fatalf("got %q, want %q", texts(got), want)
	}
	for i, class := range []Class{Read, Write, Write, Destructive} {
		if got[i].Class != class || got[i].Opaque {
			t.Errorf("got %+v, want %v", got[i], class)
		}
	}
}
