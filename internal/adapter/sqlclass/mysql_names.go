package sqlclass

import my "github.com/sqlc-dev/marino/ast"

var mysqlNames = vocabulary{
	nodes: set{words: `
	SelectStmt SetOprStmt ShowStmt SetOprSelectList SelectStmtOpts FieldList SelectField WildCardField
	TableRefsClause Join OnCondition TableSource TableName IndexHint ColumnName GroupByClause
	HavingClause OrderByClause ByItem Limit WithClause CommonTableExpression WindowSpec
	PartitionByClause FrameClause FrameExtent FrameBound Assignment DeleteTableList BetweenExpr
	BinaryOperationExpr UnaryOperationExpr CaseExpr WhenClause SubqueryExpr CompareSubqueryExpr
	ExistsSubqueryExpr DefaultExpr PatternInExpr PatternLikeOrIlikeExpr PatternRegexpExpr IsNullExpr
	IsTruthExpr ParenthesesExpr PositionExpr RowExpr ValuesExpr MatchAgainst SetCollationExpr
	FuncCastExpr FieldType TrimDirectionExpr TimeUnitExpr GetFormatSelectorExpr TableNameExpr
	JSONTableExpr JSONTableColumn JSONOnResponse JSONValueExpr UserIdentity RoleIdentity
`},

	// Those of MySQL and MariaDB: flow, string, number, date, aggregate and window,
	// JSON, spatial, other; then the parser's own names for literals and operators.
	functions: set{words: `
	if ifnull nullif coalesce greatest least isnull interval nvl nvl2 convert

	ascii bin bit_length char char_length character_length chr concat concat_ws elt export_set
	extractvalue field find_in_set format from_base64 hex insert instr lcase left length lengthb locate
	lower lpad ltrim make_set mid natural_sort_key oct octet_length ord position quote regexp_instr
	regexp_like regexp_replace regexp_substr repeat replace reverse right rpad rtrim sformat soundex
	space strcmp substr substring substring_index to_base64 to_char trim ucase unhex updatexml upper
	weight_string

	abs acos asin atan atan2 bit_count ceil ceiling conv cos cot crc32 crc32c degrees exp floor ln log
	log10 log2 mod pi pow power radians rand round sign sin sqrt tan truncate

	add_months adddate addtime convert_tz curdate current_date current_time current_timestamp curtime
	date date_add date_format date_sub datediff day dayname dayofmonth dayofweek dayofyear extract
	from_days from_unixtime get_format hour last_day localtime localtimestamp makedate maketime
	microsecond minute month monthname now period_add period_diff quarter sec_to_time second
	str_to_date subdate subtime sysdate time time_format time_to_sec timediff timestamp timestampadd
	timestampdiff to_days to_seconds unix_timestamp utc_date utc_time utc_timestamp week weekday
	weekofyear year yearweek

	any_value avg bit_and bit_or bit_xor count group_concat grouping max min std stddev stddev_pop
	stddev_samp sum var_pop var_samp variance cume_dist dense_rank first_value lag last_value lead
	nth_value ntile percent_rank rank row_number

	json_array json_array_append json_array_insert json_arrayagg json_compact json_contains
	json_contains_path json_depth json_detailed json_equals json_exists json_extract json_insert
	json_keys json_length json_loose json_merge json_merge_patch json_merge_preserve json_normalize
	json_object json_objectagg json_overlaps json_pretty json_query json_quote json_remove json_replace
	json_schema_valid json_schema_validation_report json_search json_set json_storage_free
	json_storage_size json_type json_unquote json_valid json_value

	point linestring polygon multipoint multilinestring multipolygon geometrycollection mbrcontains
	mbrintersects mbrwithin st_area st_asbinary st_asgeojson st_astext st_aswkb st_aswkt st_buffer
	st_centroid st_contains st_convexhull st_crosses st_difference st_disjoint st_distance
	st_distance_sphere st_envelope st_equals st_geohash st_geometrytype st_geomfromgeojson
	st_geomfromtext st_geomfromwkb st_intersection st_intersects st_isempty st_isvalid st_latitude
	st_length st_longitude st_numpoints st_overlaps st_pointfromtext st_srid st_touches st_transform
	st_union st_within st_x st_y

	aes_decrypt aes_encrypt bin_to_uuid charset coercibility collation compress connection_id
	current_role current_user database format_bytes format_pico_time found_rows inet6_aton inet6_ntoa
	inet_aton inet_ntoa is_free_lock is_ipv4 is_ipv6 is_used_lock is_uuid last_insert_id md5
	random_bytes row_count schema session_user sha sha1 sha2 system_user uncompress uncompressed_length
	user uuid uuid_to_bin version

	char_func insert_func json_memberof
` + my.DateLiteral + " " + my.TimeLiteral + " " + my.TimestampLiteral},

	effects: set{words: `
	get_lock release_lock release_all_locks load_file sleep benchmark nextval setval uuid_short
	master_pos_wait source_pos_wait sys_exec sys_eval
`},
}

// mysqlUnits end an INTERVAL.
var mysqlUnits = set{words: `
	microsecond second minute hour day week month quarter year second_microsecond minute_microsecond
	minute_second hour_microsecond hour_second hour_minute day_microsecond day_second day_minute
	day_hour year_month
`}
