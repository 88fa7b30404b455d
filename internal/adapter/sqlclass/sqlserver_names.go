package sqlclass

var tsqlNames = vocabulary{
	nodes: set{words: `
	InsertStatement UpdateStatement DeleteStatement MergeStatement MergeActionClause InsertMergeAction
	UpdateMergeAction DeleteMergeAction ValuesInsertSource SelectInsertSource AssignmentSetClause
	OutputClause DataModificationTableReference WithCtesAndXmlNamespaces CommonTableExpression
	BinaryQueryExpression QueryParenthesisExpression SelectScalarExpression SelectStarExpression
	TopRowFilter FromClause WhereClause GroupByClause HavingClause OrderByClause OffsetClause
	WindowClause WindowDefinition WindowDelimiter WindowFrameClause OverClause WithinGroupClause
	ExpressionWithSortOrder ExpressionGroupingSpecification CompositeGroupingSpecification
	CubeGroupingSpecification RollupGroupingSpecification GrandTotalGroupingSpecification
	GroupingSetsGroupingSpecification JsonForClause JsonForClauseOption XmlForClause XmlForClauseOption
	NamedTableReference QueryDerivedTable InlineDerivedTable RowValue QualifiedJoin UnqualifiedJoin
	JoinParenthesisTableReference UnpivotedTableReference OpenJsonTableReference
	SchemaDeclarationItemOpenjson ColumnDefinitionBase FullTextTableReference TableSampleClause
	TemporalClause IndexTableHint ForceSeekTableHint MultiPartIdentifier IdentifierOrValueExpression
	MultiPartIdentifierCallTarget ExpressionCallTarget SqlDataTypeReference XmlDataTypeReference
	UserDataTypeReference MaxLiteral NullLiteral DefaultLiteral BinaryExpression UnaryExpression
	ParenthesisExpression ScalarSubquery SearchedCaseExpression SearchedWhenClause SimpleCaseExpression
	SimpleWhenClause CoalesceExpression NullIfExpression IIfCall CastCall TryCastCall ConvertCall
	TryConvertCall ParseCall TryParseCall LeftFunctionCall RightFunctionCall ParameterlessCall
	AtTimeZoneCall JsonKeyValue BooleanBinaryExpression BooleanComparisonExpression BooleanInExpression
	BooleanIsNullExpression BooleanLikeExpression BooleanNotExpression BooleanParenthesisExpression
	BooleanTernaryExpression DistinctPredicate ExistsPredicate FullTextPredicate
	SubqueryComparisonPredicate RegexpLikePredicate Fragment
`},

	// Aggregate and window, string, number, date, JSON, metadata and other,
	// then the XML methods of a bracketed value and the functions of the sys schema.
	functions: set{words: `
	approx_count_distinct approx_percentile_cont approx_percentile_disc avg checksum_agg count
	count_big grouping grouping_id max min stdev stdevp string_agg sum var varp cume_dist dense_rank
	first_value lag last_value lead ntile percent_rank percentile_cont percentile_disc rank row_number

	ascii char charindex concat concat_ws datalength difference format formatmessage left len lower
	ltrim nchar patindex quotename regexp_count regexp_instr regexp_like regexp_replace regexp_substr
	replace replicate reverse right rtrim soundex space str string_escape string_split stuff substring
	translate trim unicode upper

	abs acos asin atan atn2 bit_count ceiling cos cot degrees exp floor generate_series get_bit
	left_shift log log10 pi power radians rand right_shift round set_bit sign sin sqrt square tan

	current_timezone date_bucket dateadd datediff datediff_big datefromparts datename datepart
	datetime2fromparts datetimefromparts datetimeoffsetfromparts datetrunc day eomonth getdate
	getutcdate isdate month smalldatetimefromparts switchoffset sysdatetime sysdatetimeoffset
	sysutcdatetime timefromparts todatetimeoffset year

	isjson json_array json_arrayagg json_modify json_object json_objectagg json_path_exists json_query
	json_value

	app_name binary_checksum checksum choose coalesce col_length col_name columnproperty compress
	connectionproperty databasepropertyex db_id db_name decompress file_name filegroup_name
	fileproperty greatest has_dbaccess has_perms_by_name hashbytes host_name ident_current ident_incr
	ident_seed iif index_col indexproperty is_member is_rolemember is_srvrolemember isnull isnumeric
	least newid nullif object_definition object_id object_name object_schema_name objectproperty
	objectpropertyex original_login parsename schema_id schema_name scope_identity serverproperty
	sessionproperty sql_variant_property stats_date suser_id suser_name suser_sname type_id type_name
	typeproperty user_id user_name

	().value ().query ().exist sys.dm_db_index_operational_stats sys.dm_db_index_physical_stats
	sys.dm_db_stats_properties sys.dm_exec_query_plan sys.dm_exec_sql_text sys.dm_io_virtual_file_stats
	sys.dm_sql_referenced_entities sys.dm_sql_referencing_entities sys.fn_listextendedproperty
	sys.fn_my_permissions
`},
}

// tsqlCommands are the reserved words that start a statement other than a
// query or a row change. Being reserved, none can be a bare name.
var tsqlCommands = set{words: `
	add alter backup begin break bulk checkpoint close commit continue create dbcc deallocate declare
	deny drop end exec execute fetch goto grant if kill lineno open print raiserror readtext
	reconfigure restore return revert revoke rollback save set setuser shutdown trigger truncate
	updatetext use waitfor while writetext
`}

// tsqlSyntax are the harmless words that leave no name or literal in the tree.
var tsqlSyntax = set{words: `
	absent all and any apply as asc at auto base64 between binary by case cast coalesce collate concat
	contained contains containstable convert cross cube current current_date current_timestamp
	current_user default desc distinct elements else end escape except exists fast fetch first
	following for force forceseek forcescan freetext freetexttable from full group grouping hash having
	hint iif in include_null_values index inner intersect is join json left like loop matched max
	maxdop maxrecursion next noexpand nolock not nowait null nullif offset on only openjson optimize
	option or order outer output over parse partition path percent pivot preceding range raw
	readcommitted readpast readuncommitted recompile regexp_like repeatable right rollup root row rows
	session_user set sets some source system system_time system_user tablesample target then ties time
	to top try_cast try_convert try_parse type unbounded union unknown unpivot use user using values
	when where window with within without_array_wrapper xml xsinil zone of n
`}
