package postgres

const (
	relations = `pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace`

	// listed is the tables of the schema, or of every schema that is not the system's.
	listed = `c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
		AND (n.nspname = {schema}::text OR {schema}::text = '' AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema')`

	// named is the table that the name would mean in a query.
	named = `pg_catalog.to_regclass(concat_ws('.', quote_ident(nullif({schema}::text, '')), quote_ident({name}::text)))`

	tables = `SELECT n.nspname AS schema, c.relname AS name,
		CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table' ELSE 'table' END AS type,
		CASE WHEN c.reltuples >= 0 AND c.relkind <> 'v' THEN c.reltuples::bigint END AS estimated_rows,
		obj_description(c.oid, 'pg_class') AS comment
	FROM ` + relations + ` WHERE ` + listed + ` ORDER BY 1, 2`

	columns = `SELECT a.attname AS name, format_type(a.atttypid, a.atttypmod) AS type, NOT a.attnotnull AS nullable,
		CASE WHEN a.attidentity <> '' THEN 'identity' ELSE pg_get_expr(d.adbin, d.adrelid) END AS "default",
		EXISTS (SELECT FROM pg_catalog.pg_index i WHERE i.indrelid = a.attrelid AND i.indisprimary AND a.attnum = ANY (i.indkey)) AS primary_key,
		col_description(a.attrelid, a.attnum) AS comment
	FROM pg_catalog.pg_attribute a LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
	WHERE a.attrelid = ` + named + ` AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`

	indexes = `SELECT c.relname AS name, i.indisunique AS "unique",
		substring(pg_get_indexdef(i.indexrelid) FROM ' USING (.*)') AS definition
	FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid
	WHERE i.indrelid = ` + named + ` ORDER BY 1`

	relationships = `SELECT k.conname AS name, n.nspname AS schema, c.relname AS "table", a.attname AS "column",
		rn.nspname AS to_schema, rc.relname AS to_table, ra.attname AS to_column
	FROM ` + relations + `
		JOIN pg_catalog.pg_constraint k ON k.conrelid = c.oid AND k.contype = 'f'
		JOIN pg_catalog.pg_class rc ON rc.oid = k.confrelid
		JOIN pg_catalog.pg_namespace rn ON rn.oid = rc.relnamespace
		CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY AS pair (own, other, place)
		JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = pair.own
		JOIN pg_catalog.pg_attribute ra ON ra.attrelid = rc.oid AND ra.attnum = pair.other
	WHERE CASE WHEN {name}::text = '' THEN ` + listed + ` ELSE ` + named + ` IN (c.oid, rc.oid) END
	ORDER BY 2, 3, 1, pair.place`

	search = `SELECT * FROM (
		SELECT n.nspname AS schema, c.relname AS "table", NULL::name AS "column", NULL AS type, obj_description(c.oid, 'pg_class') AS comment
		FROM ` + relations + ` WHERE ` + listed + `
		UNION ALL
		SELECT n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod), col_description(c.oid, a.attnum)
		FROM ` + relations + ` JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
		WHERE ` + listed + `
	) found
	WHERE strpos(lower(concat_ws(E'\n', coalesce("column", "table"), comment) COLLATE "default"), lower({name}::text)) > 0
	ORDER BY 1, 2, 3 NULLS FIRST`
)
