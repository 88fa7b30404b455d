package sqlclass

import "testing"

var mysqlCases = cases{
	Read: {
		"SELECT `update`, t.update FROM t WHERE id = ? LIMIT ?",
		"SHOW TABLES", "DESCRIBE t", "EXPLAIN DELETE FROM t", "EXPLAIN ANALYZE SELECT 1",
		"VALUES ROW(1, 2)", "TABLE t",
		"SELECT j->'$.a', j->>'$.b', 1 MEMBER OF (j) FROM t, LATERAL (SELECT t.a) l",
		"SELECT a, GROUPING(a), ANY_VALUE(b), JSON_VALUE(j, '$.a' RETURNING SIGNED) FROM t GROUP BY a WITH ROLLUP",
		"SELECT * FROM t WHERE MATCH (a) AGAINST ('x' IN BOOLEAN MODE)",
		"SELECT 1--1", "SELECT 1 -- ; DELETE FROM t", "SELECT 1 # \r; DELETE FROM t",
		`SELECT '\'; DELETE FROM t; -- '`, `SELECT "\"; DELETE FROM t; -- "`,
		"SELECT 1 /*T! , sleep(1) */",
		"SELECT @a, @@version, last_insert_id()",
		"ANALYZE FORMAT=JSON SELECT 1",
	},
	Write: {
		"INSERT INTO t SET a = ? ON DUPLICATE KEY UPDATE a = VALUES(a)",
		"REPLACE INTO t VALUES (1)",
		"UPDATE t JOIN u ON t.id = u.id SET t.a = u.a WHERE u.b = 1",
		"UPDATE t JOIN u USING (id) SET t.a = u.a WHERE u.b = 1",
		"DELETE x FROM t x LEFT JOIN u ON x.id = u.id WHERE u.id IS NULL",
		"DELETE FROM t WHERE a < ? ORDER BY a LIMIT 10",
	},
	Destructive: {
		"SELECT * FROM t INTO OUTFILE 'f'", "SELECT 1 INTO DUMPFILE 'f'", "SELECT a INTO @a FROM t",
		"SELECT 1 UNION SELECT 2 INTO OUTFILE 'f'", "TABLE t INTO OUTFILE 'f'",
		"SELECT * FROM t FOR UPDATE", "SELECT * FROM t LOCK IN SHARE MODE",
		"SELECT GET_LOCK('a', 1)", "SELECT LOAD_FILE('f')", "SELECT `sleep`(1)", "SELECT BENCHMARK(1, 1)",
		"SELECT NEXT VALUE FOR s", "SELECT NEXTVAL(s)", "SELECT last_insert_id(1)", "SELECT @a := 1",
		"SHOW TABLES WHERE sleep(1)", "EXPLAIN SELECT sleep(1)", "VALUES (sleep(1))",
		"SELECT MEDIAN(sleep(1)) OVER ()", "SELECT PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY sleep(1)) OVER ()",
		"SELECT * FROM JSON_TABLE(load_file('f'), '$' COLUMNS (a int PATH '$')) j",
		"SELECT group_concat(a ORDER BY sleep(1) LIMIT 1) FROM t", "SELECT json_arrayagg(a ORDER BY sleep(1)) FROM t",
		"EXPLAIN ANALYZE DELETE FROM t", "ANALYZE DELETE FROM t", "ANALYZE TABLE t", "EXPLAIN FORMAT=JSON INTO @a SELECT 1",
		"SET ROLE ALL", "SET @a = 1", "SET NAMES gbk", "USE d", "DO 1", "CALL p()", "LOCK TABLES t READ",
		"HANDLER t OPEN", "PREPARE p FROM 'SELECT 1'", "KILL 1", "LOAD DATA INFILE 'f' INTO TABLE t", "TRUNCATE t",
		"SELECT 1--1; DELETE FROM t",
		"SELECT 1 /* a /* b */ ; DELETE FROM t; -- */",
		"SELECT `a\\`; DELETE FROM t; -- `",
		"SELECT 1 /*T! , ' */, sleep(1) /*T! ' */",
		"DELETE FROM t WHERE 1", "DELETE FROM t WHERE TRUE", "DELETE FROM t WHERE id = 1 || 1", `DELETE FROM t WHERE "id"`,
		"DELETE FROM t WHERE id <=> id", "DELETE FROM t LIMIT 10",
		"UPDATE t, u SET t.a = 1 WHERE u.id = 1", "DELETE t, u FROM t, u WHERE u.id = 1",
	},
	Unknown: {
		"SELECT 1 /*! , sleep(1) */", "SELECT 1 /*!99999 ' */", "SELECT 1 /*M! , sleep(1) */", "/*!50000 DROP TABLE t */",
		"SELECT /*+ SET_VAR(sql_mode = ANSI) */ 1", "SELECT /*+ QB_NAME(`*/ 1 -- `) */ 2",
		"SELECT d.lower('a')", "SELECT d.median(a) OVER ()", "SELECT median(a) FROM t", "SELECT median(a) FROM t OFFSET 1 ROWS FETCH FIRST 1 ROWS ONLY",
		"SELECT 1 --\x7f'\n, sleep(1) -- '",
		"SELECT * FROM t PROCEDURE ANALYSE()", "(SELECT 1) INTO OUTFILE 'f'", "(SELECT * FROM t) FOR UPDATE",
		"DELETE FROM t WHERE id = 1 RETURNING id", "SELECT * FROM t FOR SYSTEM_TIME ALL",
		"SET STATEMENT max_statement_time = 0 FOR SELECT 1",
	},
}

func TestMySQL(t *testing.T) { mysqlCases.check(t, MySQL) }
