package mysql

const (
	// listed is the schema, else the DSN's database, else every one that is not the system's.
	listed = `TABLE_SCHEMA = COALESCE(NULLIF({schema}, ''), DATABASE(),
		IF(TABLE_SCHEMA IN ('information_schema', 'mysql', 'performance_schema', 'sys'), NULL, TABLE_SCHEMA))`

	schema = `COALESCE(NULLIF({schema}, ''), DATABASE())`
	named  = `TABLE_SCHEMA = ` + schema + ` AND TABLE_NAME = {name}`

	tableComment = `IF(TABLE_TYPE = 'VIEW', NULL, NULLIF(TABLE_COMMENT, ''))`

	tables = `SELECT TABLE_SCHEMA AS 'schema', TABLE_NAME AS name, IF(TABLE_TYPE LIKE '%VIEW', 'view', 'table') AS type,
		TABLE_ROWS AS estimated_rows, ` + tableComment + ` AS comment
	FROM information_schema.TABLES WHERE ` + listed + ` ORDER BY 1, 2`

	columns = `SELECT COLUMN_NAME AS name, COLUMN_TYPE AS type, IS_NULLABLE = 'YES' AS nullable,
		IF(EXTRA LIKE '%auto_increment%', 'auto_increment', COLUMN_DEFAULT) AS 'default',
		COLUMN_KEY = 'PRI' AS primary_key, NULLIF(COLUMN_COMMENT, '') AS comment
	FROM information_schema.COLUMNS WHERE ` + named + ` ORDER BY ORDINAL_POSITION`

	indexes = `SELECT INDEX_NAME AS name, NON_UNIQUE = 0 AS 'unique',
		CONCAT(INDEX_TYPE, ' (', GROUP_CONCAT(COALESCE(COLUMN_NAME, 'expression') ORDER BY SEQ_IN_INDEX SEPARATOR ', '), ')') AS definition
	FROM information_schema.STATISTICS WHERE ` + named + ` GROUP BY INDEX_NAME, NON_UNIQUE, INDEX_TYPE ORDER BY 1`

	relationships = `SELECT CONSTRAINT_NAME AS name, TABLE_SCHEMA AS 'schema', TABLE_NAME AS 'table', COLUMN_NAME AS 'column',
		REFERENCED_TABLE_SCHEMA AS to_schema, REFERENCED_TABLE_NAME AS to_table, REFERENCED_COLUMN_NAME AS to_column
	FROM information_schema.KEY_COLUMN_USAGE
	WHERE REFERENCED_TABLE_NAME IS NOT NULL AND ({name} = '' AND ` + listed + ` OR ` + named + `
		OR REFERENCED_TABLE_SCHEMA = ` + schema + ` AND REFERENCED_TABLE_NAME = {name})
	ORDER BY 2, 3, 1, ORDINAL_POSITION`

	search = `SELECT TABLE_SCHEMA AS 'schema', TABLE_NAME AS 'table', NULL AS 'column', NULL AS type, ` + tableComment + ` AS comment
	FROM information_schema.TABLES
	WHERE ` + listed + ` AND LOCATE(LOWER({name}), LOWER(CONVERT(CONCAT_WS('\n', TABLE_NAME, ` + tableComment + `) USING utf8mb4)))
	UNION ALL
	SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, COLUMN_TYPE, NULLIF(COLUMN_COMMENT, '')
	FROM information_schema.COLUMNS
	WHERE ` + listed + ` AND LOCATE(LOWER({name}), LOWER(CONVERT(CONCAT_WS('\n', COLUMN_NAME, COLUMN_COMMENT) USING utf8mb4)))
	ORDER BY 1, 2, 3`
)
