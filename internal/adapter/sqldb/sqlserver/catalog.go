package sqlserver

const (
	objects = `sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id`
	listed  = `o.type IN ('U', 'V') AND o.is_ms_shipped = 0 AND {schema} IN (N'', s.name)`

	// named is the table that the name would mean in a query.
	named = `OBJECT_ID(COALESCE(QUOTENAME(NULLIF({schema}, N'')) + N'.', N'') + QUOTENAME({name}))`

	description  = `(SELECT CAST(p.value AS nvarchar(4000)) FROM sys.extended_properties p WHERE p.class = 1 AND p.name = N'MS_Description' AND `
	tableComment = description + `p.major_id = o.object_id AND p.minor_id = 0)`

	columnComment = description + `p.major_id = c.object_id AND p.minor_id = c.column_id)`
	columnType    = `TYPE_NAME(c.user_type_id) + CASE
		WHEN TYPE_NAME(c.user_type_id) IN ('decimal', 'numeric') THEN CONCAT('(', c.precision, ',', c.scale, ')')
		WHEN TYPE_NAME(c.user_type_id) NOT IN ('char', 'varchar', 'nchar', 'nvarchar', 'binary', 'varbinary') THEN ''
		WHEN c.max_length = -1 THEN '(max)'
		ELSE CONCAT('(', COLUMNPROPERTY(c.object_id, c.name, 'Precision'), ')') END`

	tables = `SELECT s.name AS [schema], o.name, IIF(o.type = 'V', 'view', 'table') AS type,
		(SELECT SUM(r.rows) FROM sys.partitions r WHERE r.object_id = o.object_id AND r.index_id < 2) AS estimated_rows,
		` + tableComment + ` AS comment
	FROM ` + objects + ` WHERE ` + listed + ` ORDER BY 1, 2`

	columns = `SELECT c.name, ` + columnType + ` AS type, c.is_nullable AS nullable,
		IIF(c.is_identity = 1, N'identity', OBJECT_DEFINITION(c.default_object_id)) AS [default],
		CAST(IIF(EXISTS (SELECT 1 FROM sys.indexes i JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
			WHERE i.object_id = c.object_id AND i.is_primary_key = 1 AND k.column_id = c.column_id), 1, 0) AS bit) AS primary_key,
		` + columnComment + ` AS comment
	FROM sys.all_columns c WHERE c.object_id = ` + named + ` ORDER BY c.column_id`

	indexes = `SELECT i.name, i.is_unique AS [unique],
		(SELECT CONCAT(N'(', STRING_AGG(COL_NAME(k.object_id, k.column_id), N', ') WITHIN GROUP (ORDER BY k.key_ordinal), N')')
		FROM sys.index_columns k WHERE k.object_id = i.object_id AND k.index_id = i.index_id AND k.key_ordinal > 0) AS definition
	FROM sys.indexes i WHERE i.object_id = ` + named + ` AND i.index_id > 0 ORDER BY 1`

	relationships = `SELECT OBJECT_NAME(k.constraint_object_id) AS name, s.name AS [schema], o.name AS [table],
		COL_NAME(k.parent_object_id, k.parent_column_id) AS [column], OBJECT_SCHEMA_NAME(k.referenced_object_id) AS to_schema,
		OBJECT_NAME(k.referenced_object_id) AS to_table, COL_NAME(k.referenced_object_id, k.referenced_column_id) AS to_column
	FROM ` + objects + ` JOIN sys.foreign_key_columns k ON k.parent_object_id = o.object_id
	WHERE {name} = N'' AND ` + listed + ` OR ` + named + ` IN (k.parent_object_id, k.referenced_object_id)
	ORDER BY 2, 3, 1, k.constraint_column_id`

	search = `SELECT * FROM (
		SELECT s.name AS [schema], o.name AS [table], CAST(NULL AS sysname) AS [column], CAST(NULL AS sysname) AS type, ` + tableComment + ` AS comment
		FROM ` + objects + ` WHERE ` + listed + `
		UNION ALL
		SELECT s.name, o.name, c.name, ` + columnType + `, ` + columnComment + `
		FROM ` + objects + ` JOIN sys.columns c ON c.object_id = o.object_id WHERE ` + listed + `
	) found
	WHERE CHARINDEX(LOWER({name}), LOWER(COALESCE([column], [table]))) > 0 OR CHARINDEX(LOWER({name}), LOWER(comment)) > 0
	ORDER BY 1, 2, 3`
)
