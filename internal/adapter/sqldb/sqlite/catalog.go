package sqlite

const (
	// A connection has one schema, and SQLite has no comments.
	inMain = `lower({schema}) IN ('', 'main')`
	listed = `t.schema = 'main' AND t.type <> 'shadow' AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\' AND ` + inMain

	tables = `SELECT t.schema, t.name, t.type FROM pragma_table_list t WHERE ` + listed + ` ORDER BY 2`

	columns = `SELECT name, type, NOT "notnull" AS nullable, dflt_value AS "default", pk > 0 AS primary_key
	FROM pragma_table_xinfo({name}) WHERE hidden <> 1 AND ` + inMain + ` ORDER BY cid`

	indexes = `SELECT i.name, i."unique",
		(SELECT '(' || group_concat(coalesce(c.name, 'expression'), ', ' ORDER BY c.seqno) || ')' FROM pragma_index_info(i.name) c)
		|| iif(i.partial, ' partial', '') AS definition
	FROM pragma_index_list({name}) i ORDER BY 1`

	// A key that names no column refers to the primary key.
	relationships = `SELECT k.id AS name, t.schema, t.name AS "table", k."from" AS "column", t.schema AS to_schema, k."table" AS to_table,
		coalesce(k."to", (SELECT c.name FROM pragma_table_info(k."table") c WHERE c.pk = k.seq + 1)) AS to_column
	FROM pragma_table_list t, pragma_foreign_key_list(t.name) k
	WHERE ` + listed + ` AND {name} COLLATE NOCASE IN ('', t.name, k."table") ORDER BY 3, 1, k.seq`

	// The columns of a broken view, or of a virtual table whose module is not
	// built in, cannot be read; and SQLite gives such a table no count of them.
	search = `WITH t AS MATERIALIZED (SELECT * FROM pragma_table_list t WHERE ` + listed + `)
	SELECT t.schema, t.name AS "table", NULL AS "column", NULL AS type FROM t WHERE instr(lower(t.name), lower({name}))
	UNION ALL
	SELECT t.schema, t.name, c.name, c.type FROM t, pragma_table_xinfo(iif(t.ncol > 0, t.name, '')) c
	WHERE c.hidden <> 1 AND instr(lower(c.name), lower({name}))
	ORDER BY 2, 3`
)
