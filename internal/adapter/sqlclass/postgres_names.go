package sqlclass

var pgNames = vocabulary{
	nodes: set{words: `
	SelectStmt VariableShowStmt List Integer Float Boolean BitString Alias ParamRef TypeCast TypeName
	CollateClause A_Star A_Indices A_ArrayExpr ResTarget WindowDef RangeSubselect RangeTableFunc
	RangeTableFuncCol ColumnDef IndexElem DefElem XmlSerialize XmlExpr GroupingSet GroupingFunc
	WithClause CommonTableExpr CTESearchClause CTECycleClause InferClause OnConflictClause
	MergeWhenClause MergeSupportFunc ReturningClause ReturningOption NamedArgExpr BoolExpr CaseExpr
	CaseWhen RowExpr CoalesceExpr MinMaxExpr SQLValueFunction NullTest BooleanTest SetToDefault
	JoinExpr JsonFormat JsonReturning JsonValueExpr JsonIsPredicate JsonBehavior JsonOutput
	JsonArgument JsonFuncExpr JsonTablePathSpec JsonTable JsonTableColumn JsonKeyValue JsonParseExpr
	JsonScalarExpr JsonSerializeExpr JsonObjectConstructor JsonArrayConstructor
	JsonArrayQueryConstructor JsonAggConstructor JsonObjectAgg JsonArrayAgg
`},

	// In five parts:
	//  1. What pg_proc of PostgreSQL 15 marks immutable or stable, less the support
	//     routines and those that use up a transaction id (txid_current), run a
	//     query given as text (ts_rewrite) or dump tables by name (table_to_xml).
	//  2. Support routines that queries also call by name.
	//  3. Volatile ones that only look at the clock, at sizes or at the server's state.
	//  4. Additions of versions 16 to 18.
	//  5. Pure functions of common extensions.
	functions: set{words: `
	abbrev abs aclcontains acldefault aclexplode acos acosd acosh age area array_agg array_append
	array_dims array_fill array_length array_lower array_ndims array_position array_positions
	array_prepend array_remove array_replace array_to_json array_to_string array_to_tsvector
	array_upper ascii asin asind asinh atan atan2 atan2d atand atanh avg bit bit_and bit_count
	bit_length bit_or bit_xor bool bool_and bool_or bound_box box bpchar broadcast btrim cardinality
	cash_words cbrt ceil ceiling center char char_length character_length chr cidr circle
	col_description concat concat_ws convert convert_from convert_to corr cos cosd cosh cot cotd count
	covar_pop covar_samp cume_dist current_database current_schema current_schemas current_setting
	current_user date date_bin date_part date_trunc datemultirange daterange decode degrees dense_rank
	diagonal diameter div encode enum_first enum_last enum_range every exp extract factorial family
	first_value float4 float8 floor format format_type gcd generate_series generate_subscripts get_bit
	get_byte get_current_ts_config getdatabaseencoding has_any_column_privilege has_column_privilege
	has_database_privilege has_foreign_data_wrapper_privilege has_function_privilege
	has_language_privilege has_parameter_privilege has_schema_privilege has_sequence_privilege
	has_server_privilege has_table_privilege has_tablespace_privilege has_type_privilege height host
	hostmask inet_client_addr inet_client_port inet_merge inet_same_family inet_server_addr
	inet_server_port initcap int2 int4 int4multirange int4range int8 int8multirange int8range interval
	is_normalized isclosed isempty isfinite ishorizontal isopen isparallel isperp isvertical json_agg
	json_array_elements json_array_elements_text json_array_length json_build_array json_build_object
	json_each json_each_text json_extract_path json_extract_path_text json_object json_object_agg
	json_object_keys json_populate_record json_populate_recordset json_strip_nulls json_to_record
	json_to_recordset json_to_tsvector json_typeof jsonb_agg jsonb_array_elements
	jsonb_array_elements_text jsonb_array_length jsonb_build_array jsonb_build_object jsonb_each
	jsonb_each_text jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object
	jsonb_object_agg jsonb_object_keys jsonb_path_exists jsonb_path_exists_tz jsonb_path_match
	jsonb_path_match_tz jsonb_path_query jsonb_path_query_array jsonb_path_query_array_tz
	jsonb_path_query_first jsonb_path_query_first_tz jsonb_path_query_tz jsonb_populate_record
	jsonb_populate_recordset jsonb_pretty jsonb_set jsonb_set_lax jsonb_strip_nulls jsonb_to_record
	jsonb_to_recordset jsonb_to_tsvector jsonb_typeof justify_days justify_hours justify_interval lag
	last_value lcm lead left length like like_escape line ln log log10 lower lower_inc lower_inf lpad
	lseg ltrim macaddr macaddr8 macaddr8_set7bit make_date make_interval make_time make_timestamp
	make_timestamptz makeaclitem masklen max md5 min min_scale mod mode money multirange mxid_age name
	netmask network normalize notlike now npoints nth_value ntile num_nonnulls num_nulls numeric
	nummultirange numnode numrange obj_description octet_length oid oidvectortypes overlaps overlay
	parse_ident path pclose percent_rank percentile_cont percentile_disc
	pg_available_extension_versions pg_available_extensions pg_backend_pid pg_char_to_encoding
	pg_client_encoding pg_collation_for pg_collation_is_visible pg_column_compression
	pg_column_is_updatable pg_column_size pg_conf_load_time pg_config pg_conversion_is_visible
	pg_current_snapshot pg_current_xact_id_if_assigned pg_cursor pg_describe_object
	pg_encoding_max_length pg_encoding_to_char pg_extension_update_paths pg_filenode_relation
	pg_function_is_visible pg_get_catalog_foreign_keys pg_get_constraintdef pg_get_expr
	pg_get_function_arg_default pg_get_function_arguments pg_get_function_identity_arguments
	pg_get_function_result pg_get_function_sqlbody pg_get_functiondef pg_get_indexdef pg_get_keywords
	pg_get_object_address pg_get_partition_constraintdef pg_get_partkeydef pg_get_publication_tables
	pg_get_replica_identity_index pg_get_replication_slots pg_get_ruledef pg_get_serial_sequence
	pg_get_statisticsobjdef pg_get_statisticsobjdef_columns pg_get_statisticsobjdef_expressions
	pg_get_triggerdef pg_get_userbyid pg_get_viewdef pg_has_role pg_identify_object
	pg_identify_object_as_address pg_index_column_has_property pg_index_has_property
	pg_indexam_has_property pg_indexam_progress_phasename pg_is_other_temp_schema pg_listening_channels
	pg_lsn pg_mcv_list_items pg_my_temp_schema pg_opclass_is_visible pg_operator_is_visible
	pg_opfamily_is_visible pg_options_to_table pg_partition_root pg_postmaster_start_time
	pg_prepared_statement pg_relation_filenode pg_relation_filepath pg_relation_is_publishable
	pg_relation_is_updatable pg_replication_origin_oid pg_sequence_parameters pg_settings_get_flags
	pg_show_all_settings pg_size_bytes pg_size_pretty pg_snapshot_xip pg_snapshot_xmax pg_snapshot_xmin
	pg_stat_get_activity pg_stat_get_analyze_count pg_stat_get_archiver pg_stat_get_autoanalyze_count
	pg_stat_get_autovacuum_count pg_stat_get_blocks_fetched pg_stat_get_blocks_hit
	pg_stat_get_dead_tuples pg_stat_get_function_calls pg_stat_get_function_self_time
	pg_stat_get_function_total_time pg_stat_get_ins_since_vacuum pg_stat_get_last_analyze_time
	pg_stat_get_last_autoanalyze_time pg_stat_get_last_autovacuum_time pg_stat_get_last_vacuum_time
	pg_stat_get_live_tuples pg_stat_get_mod_since_analyze pg_stat_get_numscans
	pg_stat_get_progress_info pg_stat_get_replication_slot pg_stat_get_slru
	pg_stat_get_snapshot_timestamp pg_stat_get_subscription pg_stat_get_subscription_stats
	pg_stat_get_tuples_deleted pg_stat_get_tuples_fetched pg_stat_get_tuples_hot_updated
	pg_stat_get_tuples_inserted pg_stat_get_tuples_returned pg_stat_get_tuples_updated
	pg_stat_get_vacuum_count pg_stat_get_wal pg_stat_get_wal_receiver pg_stat_get_wal_senders
	pg_statistics_obj_is_visible pg_table_is_visible pg_tablespace_databases pg_tablespace_location
	pg_timezone_abbrevs pg_timezone_names pg_trigger_depth pg_ts_config_is_visible
	pg_ts_dict_is_visible pg_ts_parser_is_visible pg_ts_template_is_visible pg_type_is_visible
	pg_typeof pg_visible_in_snapshot pg_wal_lsn_diff pg_walfile_name pg_walfile_name_offset
	phraseto_tsquery pi plainto_tsquery point polygon popen position pow power querytree quote_ident
	quote_literal quote_nullable radians radius range_agg range_intersect_agg range_merge rank regclass
	regexp_count regexp_instr regexp_like regexp_match regexp_matches regexp_replace
	regexp_split_to_array regexp_split_to_table regexp_substr regr_avgx regr_avgy regr_count
	regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy repeat replace reverse right round
	row_number row_security_active row_to_json rpad rtrim scale session_user set_bit set_byte
	set_masklen setweight sha224 sha256 sha384 sha512 shobj_description sign similar_escape
	similar_to_escape sin sind sinh slope split_part sqrt statement_timestamp stddev stddev_pop
	stddev_samp string_agg string_to_array string_to_table strip strpos substr substring sum tan tand
	tanh text textlen time timestamp timestamptz timetz to_ascii to_char to_date to_hex to_json
	to_jsonb to_number to_regclass to_regcollation to_regnamespace to_regoper to_regoperator to_regproc
	to_regprocedure to_regrole to_regtype to_timestamp to_tsquery to_tsvector transaction_timestamp
	translate trim_array trim_scale trunc ts_debug ts_delete ts_filter ts_headline ts_lexize ts_parse
	ts_rank ts_rank_cd ts_token_type tsmultirange tsquery_phrase tsrange tstzmultirange tstzrange
	tsvector_to_array txid_current_if_assigned txid_current_snapshot txid_snapshot_xip
	txid_snapshot_xmax txid_snapshot_xmin txid_visible_in_snapshot unistr unnest upper upper_inc
	upper_inf var_pop var_samp varchar variance version websearch_to_tsquery width width_bucket xid xml
	xml_is_well_formed xml_is_well_formed_content xml_is_well_formed_document xmlagg xmlcomment
	xmlexists xpath xpath_exists

	array_cat arraycontained arraycontains arrayoverlap jsonb_concat jsonb_contained jsonb_contains
	jsonb_delete jsonb_delete_path jsonb_exists jsonb_exists_all jsonb_exists_any starts_with textcat
	timezone information_schema._pg_expandarray
	hashint4 hashint8 hashtext hashtextextended pg_stat_get_backend_activity
	pg_stat_get_backend_activity_start pg_stat_get_backend_client_addr pg_stat_get_backend_dbid
	pg_stat_get_backend_idset pg_stat_get_backend_pid pg_stat_get_backend_start
	pg_stat_get_backend_userid pg_stat_get_backend_wait_event pg_stat_get_backend_wait_event_type
	pg_stat_get_backend_xact_start

	clock_timestamp current_query gen_random_uuid random timeofday pg_blocking_pids
	pg_safe_snapshot_blocking_pids pg_collation_actual_version pg_control_checkpoint pg_control_init
	pg_control_recovery pg_control_system pg_current_wal_flush_lsn pg_current_wal_insert_lsn
	pg_current_wal_lsn pg_database_size pg_indexes_size pg_is_in_recovery pg_is_wal_replay_paused
	pg_jit_available pg_last_committed_xact pg_last_wal_receive_lsn pg_last_wal_replay_lsn
	pg_last_xact_replay_timestamp pg_lock_status pg_notification_queue_usage pg_partition_ancestors
	pg_partition_tree pg_relation_size pg_sequence_last_value pg_table_size pg_tablespace_size
	pg_total_relation_size pg_xact_commit_timestamp pg_xact_status txid_status

	any_value array_reverse array_sample array_shuffle array_sort casefold crc32 crc32c date_add
	date_subtract erf erfc gamma lgamma json_agg_strict jsonb_agg_strict json_object_agg_strict
	jsonb_object_agg_strict json_object_agg_unique jsonb_object_agg_unique pg_basetype
	pg_input_error_info pg_input_is_valid random_normal system_user to_bin to_oct to_regtypemod
	unicode_assigned unicode_version uuid_extract_timestamp uuid_extract_version uuidv4 uuidv7 xmltext

	similarity word_similarity strict_word_similarity show_trgm levenshtein levenshtein_less_equal
	soundex difference metaphone dmetaphone dmetaphone_alt unaccent digest hmac akeys avals
	hstore_to_json hstore_to_jsonb skeys svals nlevel subltree subpath cosine_distance inner_product
	l2_distance vector_dims time_bucket st_area st_asewkt st_asgeojson st_astext st_buffer st_centroid
	st_contains st_covers st_distance st_distancesphere st_dwithin st_envelope st_geogfromtext
	st_geohash st_geometrytype st_geomfromgeojson st_geomfromtext st_intersection st_intersects
	st_isvalid st_length st_makeenvelope st_makepoint st_point st_setsrid st_simplify st_srid
	st_transform st_union st_within st_x st_y
`},

	effects: set{words: `
	nextval setval set_config setseed txid_current pg_current_xact_id pg_sleep pg_sleep_for
	pg_sleep_until pg_notify pg_cancel_backend pg_terminate_backend pg_reload_conf pg_switch_wal
	pg_stat_reset pg_advisory_lock pg_advisory_lock_shared pg_advisory_xact_lock
	pg_advisory_xact_lock_shared pg_try_advisory_lock pg_try_advisory_xact_lock pg_advisory_unlock
	pg_advisory_unlock_all pg_read_file pg_read_binary_file pg_ls_dir pg_stat_file lo_import lo_export
	lo_create lo_unlink dblink dblink_exec dblink_connect
`},
}

// pgOperators are those of pg_operator, then those that pg_trgm and pgvector add.
var pgOperators = set{words: `
	!! !~ !~* !~~ !~~* # ## #- #> #>> % & && &< &<| &> * *< *<= *<> *= *> *>= + - -> ->> -|- / < <-> <<
	<<= <<| <= <> <@ <^ = > >= >> >>= >^ ? ?# ?& ?- ?-| ?| ?|| @ @-@ @> @? @@ @@@ ^ ^@ | |&> |/ |>> ||
	||/ ~ ~* ~<=~ ~<~ ~= ~>=~ ~>~ ~~ ~~* <% %> <<% %>> <<-> <->> <=> <#> <+>
`}

// pgRowFunctions always return rows, never plain values.
var pgRowFunctions = set{words: `
	aclexplode json_each json_each_text json_populate_record json_populate_recordset json_to_record
	json_to_recordset jsonb_each jsonb_each_text jsonb_populate_record jsonb_populate_recordset
	jsonb_to_record jsonb_to_recordset pg_available_extension_versions pg_available_extensions
	pg_config pg_control_checkpoint pg_control_init pg_control_recovery pg_control_system pg_cursor
	pg_extension_update_paths pg_get_catalog_foreign_keys pg_get_keywords pg_get_object_address
	pg_get_publication_tables pg_get_replication_slots pg_identify_object pg_identify_object_as_address
	pg_lock_status pg_mcv_list_items pg_options_to_table pg_partition_tree pg_prepared_statement
	pg_sequence_parameters pg_show_all_settings pg_stat_get_activity pg_stat_get_archiver
	pg_stat_get_progress_info pg_stat_get_replication_slot pg_stat_get_slru pg_stat_get_subscription
	pg_stat_get_subscription_stats pg_stat_get_wal pg_stat_get_wal_receiver pg_stat_get_wal_senders
	pg_timezone_abbrevs pg_timezone_names pg_walfile_name_offset ts_debug ts_parse ts_token_type
`}

// pgResultColumns are the columns of the built-ins that are commonly taken
// apart with (f(x)).name. No function has one of these names.
var pgResultColumns = set{words: `
	key value grantor grantee privilege_type is_grantable option_name option_value relid word f1 f2 f3
	n x
`}
