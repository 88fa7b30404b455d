package sqlclass

var sqliteNames = vocabulary{
	nodes: set{words: `
	SelectStmt SelectQuery ValuesClause CompoundOp ResultColumn JoinOperator OrderingTerm Limit With
	CTE FrameBound WindowDef Ident QualifiedName QualifiedRef Star Literal BindParam BinaryExpr
	UnaryExpr ParenExpr LikeExpr IsExpr NullCheckExpr BetweenExpr CaseExpr CaseWhen CastExpr
	CollateExpr ExistsExpr SubqueryExpr VectorExpr TypeName Upsert SetPair
`},

	// Core, aggregate and window, date, math, JSON, then full-text and table-valued.
	functions: set{words: `
	abs changes char coalesce concat concat_ws format glob hex if ifnull iif instr last_insert_rowid
	length like likelihood likely lower ltrim max min nullif octet_length printf quote random
	randomblob replace round rtrim sign soundex sqlite_compileoption_get sqlite_compileoption_used
	sqlite_offset sqlite_source_id sqlite_version substr substring total_changes trim typeof unhex
	unicode unistr unistr_quote unlikely upper zeroblob

	avg count group_concat string_agg sum total
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value

	date time datetime julianday unixepoch strftime timediff

	acos acosh asin asinh atan atan2 atanh ceil ceiling cos cosh degrees exp floor ln log log10 log2
	mod pi pow power radians sin sinh sqrt tan tanh trunc

	json jsonb json_array jsonb_array json_array_length json_error_position json_extract jsonb_extract
	json_insert jsonb_insert json_object jsonb_object json_patch jsonb_patch json_pretty json_quote
	json_remove jsonb_remove json_replace jsonb_replace json_set jsonb_set json_type json_valid
	json_group_array jsonb_group_array json_group_object jsonb_group_object

	bm25 highlight snippet matchinfo offsets json_each json_tree jsonb_each jsonb_tree generate_series
	dbstat
`},

	effects: set{words: `load_extension fts3_tokenizer readfile writefile edit fsdir optimize pragma_optimize`},
}

// sqliteReports are the pragmas that only report, with or without an argument.
var sqliteReports = set{words: `
	table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list
	foreign_key_check integrity_check quick_check database_list collation_list function_list
	module_list pragma_list compile_options
`}

// sqliteSettings are the pragmas that only report when given no value.
var sqliteSettings = set{words: `
	application_id auto_vacuum automatic_index busy_timeout cache_size cache_spill data_version
	defer_foreign_keys encoding foreign_keys freelist_count journal_mode journal_size_limit
	locking_mode max_page_count mmap_size page_count page_size query_only read_uncommitted
	recursive_triggers schema_version secure_delete synchronous temp_store trusted_schema user_version
	wal_autocheckpoint
`}
