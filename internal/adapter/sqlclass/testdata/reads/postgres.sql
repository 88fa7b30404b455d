-- Dates
SELECT date_trunc('month', created_at) AS month, count(*) FROM users GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM events WHERE created_at > now() - interval '7 days';
SELECT extract(year FROM o_orderdate) AS y, extract(quarter FROM o_orderdate) q, sum(o_totalprice) FROM orders GROUP BY y, q;
SELECT to_char(created_at, 'YYYY-"W"IW'), count(DISTINCT user_id) FROM events GROUP BY 1;
SELECT age(now(), created_at), date_part('dow', created_at) FROM users;
SELECT created_at AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Paris' FROM events;
SELECT d::date, count(e.id) FROM generate_series('2024-03-01'::date, '2024-03-07', '1 day') d LEFT JOIN events e ON e.created_at::date = d::date GROUP BY 1 ORDER BY 1;
SELECT g.day, coalesce(sum(amount), 0) FROM generate_series(date '2024-03-01', date '2024-03-05', interval '1 day') AS g(day) LEFT JOIN events ON date_trunc('day', created_at) = g.day GROUP BY g.day;
SELECT date_bin('15 minutes', created_at, timestamp '2024-01-01'), count(*) FROM events GROUP BY 1;
SELECT avg(extract(epoch FROM deleted_at - created_at)) / 86400 FROM users;
SELECT * FROM lineitem WHERE l_shipdate <= date '1998-12-01' - interval '90' day;
SELECT make_date(2024, 1, 1), to_timestamp(1700000000), to_date('05 Dec 2000', 'DD Mon YYYY'), justify_interval(interval '50 hours'), localtimestamp(0);
SELECT id FROM users WHERE (created_at, coalesce(deleted_at, 'infinity')) OVERLAPS (date '2024-03-01', date '2024-04-01');
SELECT id FROM users WHERE tsrange(created_at, deleted_at) @> timestamp '2024-03-01';
WITH gaps AS (SELECT user_id, created_at, (created_at - lag(created_at) OVER w > interval '30 min')::int AS fresh FROM events WINDOW w AS (PARTITION BY user_id ORDER BY created_at)) SELECT user_id, sum(fresh) + 1 AS sessions FROM gaps GROUP BY user_id;
SELECT sum(amount) OVER (ORDER BY created_at RANGE BETWEEN interval '7 days' PRECEDING AND CURRENT ROW) FROM events;
-- Aggregates
SELECT count(*) FILTER (WHERE kind = 'purchase')::float / count(*) FROM events;
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY o_totalprice), percentile_disc(ARRAY[0.9, 0.99]) WITHIN GROUP (ORDER BY o_totalprice) FROM orders;
SELECT mode() WITHIN GROUP (ORDER BY country) FROM users;
SELECT corr(l_quantity, l_extendedprice), regr_slope(l_extendedprice, l_quantity), stddev_samp(l_quantity), variance(l_tax) FROM lineitem;
SELECT country, plan, grouping(country, plan), count(*) FROM users GROUP BY ROLLUP (country, plan);
SELECT l_shipmode, l_returnflag, sum(l_quantity) FROM lineitem GROUP BY GROUPING SETS ((l_shipmode), (l_returnflag), ());
SELECT o_clerk, o_orderstatus, count(*) FROM orders GROUP BY CUBE (1, 2) ORDER BY 1 NULLS LAST;
SELECT country, string_agg(name, ', ' ORDER BY name), array_agg(DISTINCT plan) FROM users GROUP BY country;
SELECT user_id, bool_or(kind = 'purchase'), every(amount IS NULL) FROM events GROUP BY user_id;
SELECT width_bucket(o_totalprice, 0, 2000, 10) AS b, repeat('#', count(*)::int) FROM orders GROUP BY b;
SELECT DISTINCT ON (user_id) user_id, kind FROM events ORDER BY user_id, created_at DESC;
SELECT greatest(l_shipdate, l_commitdate), least(l_tax, l_discount), trunc(l_quantity), l_quantity ^ 2 FROM lineitem;
-- JSON and arrays
SELECT payload->>'device' AS device, count(*) FROM events GROUP BY 1;
SELECT payload #>> '{geo,city}', payload->'items'->0->>'sku' FROM events;
SELECT id FROM events WHERE payload::jsonb @> '{"device": "ios"}' OR payload::jsonb ? 'coupon' OR payload::jsonb ?| array['a', 'b'];
SELECT item->>'sku', sum((item->>'qty')::int) FROM events, json_array_elements(payload->'items') AS item GROUP BY 1;
SELECT t.value, count(*) FROM events e CROSS JOIN LATERAL jsonb_array_elements_text(e.payload::jsonb->'tags') t GROUP BY t.value;
SELECT kv.key, json_typeof(kv.value), count(*) FROM events, json_each(payload) kv GROUP BY 1, 2;
SELECT DISTINCT json_object_keys(payload) FROM events;
SELECT x.sku, x.qty FROM events, jsonb_to_recordset(payload::jsonb->'items') AS x(sku text, qty int);
SELECT json_agg(json_build_object('id', id, 'name', name) ORDER BY id) FROM users;
SELECT row_to_json(u), to_jsonb(u) - 'email' FROM users u;
SELECT jsonb_path_query(payload::jsonb, '$.items[*] ? (@.qty > 1)') FROM events WHERE payload::jsonb @? '$.items';
SELECT jsonb_pretty(jsonb_set(payload::jsonb, '{seen}', 'true') || '{"v": 2}') FROM events;
SELECT jsonb_object_agg(kind, n) FROM (SELECT kind, count(*) n FROM events GROUP BY kind) k;
SELECT (payload::jsonb)['geo']['city'], (json_each_text(payload)).key FROM events;
SELECT * FROM users WHERE country = ANY (ARRAY['FR', 'DE']) AND id <> ALL ('{7,8}'::int[]);
SELECT w.word, w.n FROM part, unnest(string_to_array(p_name, ' ')) WITH ORDINALITY AS w(word, n);
SELECT (array_agg(url ORDER BY created_at))[1], cardinality(array_agg(id)), array_to_string((array_agg(kind))[1:2], '>') FROM events;
SELECT ARRAY(SELECT id FROM users) && ARRAY[1, 9];
-- Text
SELECT split_part(email, '@', 2) AS domain, count(*) FROM users GROUP BY 1;
SELECT * FROM users WHERE name ILIKE '%lee%' OR email ~* '^ann' OR name SIMILAR TO '(A|B)%' OR email !~ '\.com$';
SELECT substring(url FROM 'https?://([^/]+)'), (regexp_match(url, 'utm_source=(\w+)'))[1], regexp_replace(url, '\?.*', '') FROM events;
SELECT format('%s (%s)', initcap(name), left(email, 3)), lpad(id::text, 6, '0'), md5(email), position('@' IN email), trim(BOTH ' ' FROM name) FROM users;
SELECT p_name, ts_rank(to_tsvector('english', p_name), q) FROM part, plainto_tsquery('english', 'green') q WHERE to_tsvector('english', p_name) @@ q;
SELECT name || E'\t' || $$it's$$ AS "Full Name" FROM users ORDER BY name COLLATE "C";
SELECT starts_with(url, 'https'), encode(sha256(url::bytea), 'hex'), overlay(url PLACING '***' FROM 9 FOR 3) FROM events;
-- Shapes of query
SELECT u.name, l.kind FROM users u LEFT JOIN LATERAL (SELECT kind FROM events WHERE user_id = u.id ORDER BY created_at DESC LIMIT 1) l ON true;
SELECT * FROM users u FULL OUTER JOIN events e ON e.user_id = u.id WHERE u.country IS DISTINCT FROM 'FR';
SELECT * FROM (VALUES (1, 'a'), (2, 'b')) AS v(id, label) JOIN users USING (id);
VALUES (1, 'one'), (2, 'two');
TABLE region;
SELECT * FROM lineitem TABLESAMPLE SYSTEM (10) REPEATABLE (1) ORDER BY random();
SELECT * FROM orders ORDER BY o_totalprice DESC OFFSET 0 ROWS FETCH FIRST 2 ROWS WITH TIES;
WITH m AS MATERIALIZED (SELECT * FROM events) (SELECT id FROM m ORDER BY id LIMIT 1) UNION ALL (SELECT id FROM m ORDER BY id DESC LIMIT 1);
WITH RECURSIVE t AS (SELECT id, manager_id FROM users UNION ALL SELECT u.id, u.manager_id FROM users u JOIN t ON u.id = t.manager_id) CYCLE id SET looped USING path SELECT * FROM t;
EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT count(*) FROM lineitem;
-- The catalog
SHOW server_version;
SHOW ALL;
SELECT version(), current_database(), current_user, current_schema(), current_setting('work_mem'), inet_server_port(), pg_postmaster_start_time();
SELECT table_schema, table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE' AND table_schema NOT IN ('pg_catalog', 'information_schema');
SELECT column_name, data_type, is_nullable, column_default FROM information_schema.columns WHERE table_name = 'orders' ORDER BY ordinal_position;
SELECT relname, pg_size_pretty(pg_total_relation_size(relid)), pg_size_pretty(pg_indexes_size(relid)) FROM pg_catalog.pg_statio_user_tables ORDER BY pg_relation_size(relid) DESC;
SELECT datname, pg_size_pretty(pg_database_size(datname)), pg_encoding_to_char(encoding), age(datfrozenxid) FROM pg_database;
SELECT a.attname, pg_catalog.format_type(a.atttypid, a.atttypmod), pg_get_expr(d.adbin, d.adrelid), col_description(a.attrelid, a.attnum) FROM pg_attribute a LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum WHERE a.attrelid = 'users'::regclass AND a.attnum > 0 AND NOT a.attisdropped;
SELECT conname, conrelid::regclass, pg_get_constraintdef(oid, true) FROM pg_constraint WHERE contype = 'f';
SELECT indexrelid::regclass, pg_get_indexdef(indexrelid), idx_scan FROM pg_stat_user_indexes WHERE idx_scan = 0;
SELECT n.nspname, c.relname, pg_catalog.pg_get_userbyid(c.relowner) FROM pg_catalog.pg_class c LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE c.relname OPERATOR(pg_catalog.~) '^(users)$' COLLATE pg_catalog.default AND pg_catalog.pg_table_is_visible(c.oid);
SELECT pid, state, now() - query_start AS running, pg_blocking_pids(pid), left(query, 60) FROM pg_stat_activity WHERE pid <> pg_backend_pid();
SELECT locktype, relation::regclass, mode, granted FROM pg_locks WHERE NOT granted;
SELECT sum(heap_blks_hit) / nullif(sum(heap_blks_hit) + sum(heap_blks_read), 0) FROM pg_statio_user_tables;
SELECT pg_get_viewdef('active_users'::regclass, true), obj_description('users'::regclass, 'pg_class'), to_regclass('public.nope');
SELECT p.proname, pg_get_function_arguments(p.oid), pg_get_function_result(p.oid) FROM pg_proc p WHERE proname LIKE 'date%';
SELECT rolname, has_table_privilege(rolname, 'users', 'SELECT'), pg_has_role(rolname, 'pg_monitor', 'member') FROM pg_roles;
SELECT pg_is_in_recovery(), pg_wal_lsn_diff(pg_current_wal_lsn(), '0/0'), now() - pg_last_xact_replay_timestamp();
SELECT c.relname, a.privilege_type, a.grantee::regrole FROM pg_class c, aclexplode(c.relacl) a;
SELECT i.indrelid::regclass, (information_schema._pg_expandarray(i.indkey)).n FROM pg_index i WHERE i.indisprimary;
SELECT attname, n_distinct, null_frac, pg_typeof(most_common_vals) FROM pg_stats WHERE tablename = 'orders';
-- Mixed
WITH cohorts AS (SELECT id, date_trunc('week', created_at)::date AS cohort FROM users), activity AS (SELECT DISTINCT user_id, date_trunc('week', created_at)::date AS week FROM events) SELECT c.cohort, (a.week - c.cohort) / 7 AS week_no, round(100.0 * count(*) / first_value(count(*)) OVER (PARTITION BY c.cohort ORDER BY (a.week - c.cohort) / 7), 1) FROM cohorts c JOIN activity a ON a.user_id = c.id GROUP BY 1, 2;
SELECT gs.gs::date FROM generate_series(current_date - 6, current_date, '1 day') gs;
SELECT h.hour, count(e.id) FROM (SELECT generate_series(0, 23) AS hour) h LEFT JOIN events e ON extract(hour FROM e.created_at) = h.hour GROUP BY h.hour;
SELECT e.id, i.value->>'sku', i.ordinality FROM events e, jsonb_array_elements(e.payload::jsonb->'items') WITH ORDINALITY i;
SELECT k.key, count(*) FROM events, LATERAL jsonb_object_keys(payload::jsonb) AS k(key) GROUP BY 1;
SELECT jsonb_strip_nulls(jsonb_build_object('u', to_jsonb(u.*), 'n', (SELECT coalesce(jsonb_agg(e.kind), '[]') FROM events e WHERE e.user_id = u.id))) FROM users u;
SELECT payload::jsonb #- '{geo,city}', jsonb_array_length(payload::jsonb->'tags'), json_extract_path_text(payload, 'geo', 'city') FROM events;
SELECT to_char(sum(o_totalprice), 'FM$999,999.00'), sum(o_totalprice)::numeric::money FROM orders;
SELECT regexp_split_to_table(p_name, '\s+') AS w, count(*) FROM part GROUP BY w;
SELECT m[1] FROM events, regexp_matches(url, '(\w+)=', 'g') m;
SELECT timezone('UTC', now()), isfinite(created_at), created_at::time, make_interval(days => id) FROM users;
SELECT abs(hashtext(email)) % 10 AS bucket, count(*) FROM users GROUP BY 1;
SELECT num_nulls(manager_id, deleted_at), array_remove(ARRAY[country, plan], NULL), array_position(ARRAY['free', 'pro'], plan::text) FROM users;
SELECT rank(500) WITHIN GROUP (ORDER BY o_totalprice), covar_pop(o_totalprice, o_orderkey) FROM orders;
SELECT range_agg(daterange(l_shipdate, l_receiptdate, '[]')) FROM lineitem;
SELECT '10.0.0.1'::inet << '10.0.0.0/8', host('10.0.0.1/8'::inet), point(1, 2) <-> point(3, 4);
SELECT translate(c_phone, '-', ''), c_phone ~ '^\d{2}-', btrim(c_name), strpos(c_name, '#'), char_length(c_name) FROM customer;
SELECT count(DISTINCT (user_id, kind)), avg(amount)::numeric(10, 2), log(2, 8), cbrt(27), div(7, 2) FROM events;
SELECT * FROM users WHERE email ILIKE ANY (ARRAY['%.com', '%.org']) AND NOT users IS NULL;
SELECT c.relname, c.reltuples::bigint, pg_size_pretty(pg_table_size(c.oid)), s.n_dead_tup, s.last_autovacuum FROM pg_class c JOIN pg_stat_user_tables s ON s.relid = c.oid;
SELECT t.relname, array_to_string(array_agg(a.attname ORDER BY k.n), ', ') FROM pg_index i JOIN pg_class t ON t.oid = i.indrelid CROSS JOIN LATERAL unnest(i.indkey) WITH ORDINALITY k(attnum, n) JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = k.attnum GROUP BY t.relname, i.indexrelid;
SELECT name, setting, unit FROM pg_settings WHERE source <> 'default';
SELECT tgname, pg_get_triggerdef(oid), pg_get_serial_sequence('users', 'id') FROM pg_trigger;
SELECT format('SELECT count(*) FROM %I.%I', schemaname, tablename), quote_ident(tablename) FROM pg_tables;
SELECT * FROM pg_get_keywords() k WHERE k.catcode = 'R';
SELECT s.pid, pg_stat_get_backend_activity(s.id) FROM (SELECT id, pg_stat_get_backend_pid(id) AS pid FROM pg_stat_get_backend_idset() id) s;
SELECT p.relid, p.isleaf FROM pg_partition_tree('orders') p;
SELECT ctid, xmin, tableoid::regclass, pg_column_size(u.*) FROM users u;
SELECT ts_headline(p_name, websearch_to_tsquery('green or blue')) FROM part;
SHOW TIME ZONE;
-- Less common forms.
SELECT date_bin('15 minutes', created_at, timestamp '2024-01-01') AS slot, count(*) FROM events GROUP BY 1 ORDER BY 1
SELECT percentile_disc(ARRAY[0.5, 0.9, 0.99]) WITHIN GROUP (ORDER BY (payload->>'ms')::int) FROM events
SELECT d::date, coalesce(count(e.id), 0) FROM generate_series('2024-03-01'::date, '2024-03-07', '1 day') d LEFT JOIN events e ON e.created_at::date = d::date GROUP BY d
SELECT kv.key, count(*) FROM events, LATERAL jsonb_each_text(payload::jsonb) kv GROUP BY kv.key
SELECT item.value->>'sku' FROM events e CROSS JOIN LATERAL json_array_elements(e.payload->'items') item
SELECT t.tag, t.n FROM events, json_array_elements_text(payload->'tags') WITH ORDINALITY t(tag, n)
SELECT jsonb_path_query_first(payload::jsonb, '$.items[*] ? (@.qty > 1)') FROM events
SELECT id FROM events WHERE payload::jsonb @? '$.geo.city' AND NOT payload::jsonb ?| array['x', 'y']
SELECT r.sku, r.qty FROM events, jsonb_to_recordset(payload::jsonb->'items') AS r(sku text, qty int)
SELECT (regexp_match(url, 'utm_source=(\w+)'))[1] AS source, count(*) FROM events GROUP BY 1
SELECT split_part(email, '@', -1), string_agg(DISTINCT initcap(name), ', ' ORDER BY initcap(name)) FROM users GROUP BY 1
SELECT regr_slope(l_extendedprice, l_quantity), regr_r2(l_extendedprice, l_quantity), covar_samp(l_tax, l_discount) FROM lineitem
SELECT width_bucket(o_totalprice, 0, 2000, 10) b, repeat('#', count(*)::int) FROM orders GROUP BY b ORDER BY b
SELECT justify_interval(avg(l_receiptdate::timestamp - l_shipdate::timestamp)) FROM lineitem
SELECT id FROM users WHERE (created_at, coalesce(deleted_at, now()::timestamp)) OVERLAPS (date '2024-02-01', date '2024-03-01')
SELECT range_agg(daterange(l_shipdate, l_receiptdate)) FROM lineitem
SELECT id, sum(amount) OVER (ORDER BY created_at GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES) FROM events
WITH RECURSIVE org AS (SELECT id, manager_id FROM users WHERE manager_id IS NULL UNION ALL SELECT u.id, u.manager_id FROM users u JOIN org ON u.manager_id = org.id) SEARCH DEPTH FIRST BY id SET ord CYCLE id SET looped USING path SELECT id FROM org ORDER BY ord
SELECT o_orderkey FROM orders ORDER BY o_totalprice DESC FETCH FIRST 2 ROWS WITH TIES
SELECT count(*) * 100 FROM lineitem TABLESAMPLE BERNOULLI (1) REPEATABLE (7)
SELECT ts_headline('english', o_comment, websearch_to_tsquery('special')), ts_rank_cd(to_tsvector(o_comment), plainto_tsquery('special')) FROM orders
SELECT to_char(created_at AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Paris', 'IYYY-IW'), extract(isodow FROM created_at) FROM events
SELECT relname, n_dead_tup, round(100.0 * n_dead_tup / nullif(n_live_tup + n_dead_tup, 0), 1), last_autovacuum FROM pg_stat_user_tables ORDER BY 2 DESC
SELECT pid, pg_blocking_pids(pid), clock_timestamp() - xact_start, left(query, 60) FROM pg_stat_activity WHERE cardinality(pg_blocking_pids(pid)) > 0
SELECT slot_name, pg_size_pretty(pg_wal_lsn_diff(pg_current_wal_lsn(), restart_lsn)) FROM pg_replication_slots
SELECT pg_is_in_recovery(), now() - pg_last_xact_replay_timestamp(), pg_last_wal_receive_lsn()
SELECT datname, age(datfrozenxid), mxid_age(datminmxid) FROM pg_database
SELECT c.relname, a.grantee::regrole, a.privilege_type FROM pg_class c, aclexplode(c.relacl) a WHERE c.relnamespace = 'public'::regnamespace
SELECT (aclexplode(relacl)).grantee FROM pg_class LIMIT 3
SELECT p.proname, pg_get_function_identity_arguments(p.oid), pg_get_function_result(p.oid) FROM pg_proc p LIMIT 3
SELECT tgname, pg_get_triggerdef(oid, true) FROM pg_trigger WHERE NOT tgisinternal
SELECT relid, level FROM pg_partition_tree('events')
SELECT pg_get_serial_sequence('users', 'id'), pg_get_partkeydef('events'::regclass), pg_relation_filepath('users')
SELECT attname, null_frac, n_distinct, most_common_vals::text FROM pg_stats WHERE tablename = 'users'
SELECT avg(pg_column_size(e.*)), max(octet_length(e::text)) FROM events e
SELECT md5(string_agg(u::text, '' ORDER BY id)) FROM users u
SELECT num_nulls(manager_id, deleted_at), to_jsonb(u) - 'email' FROM users u
SELECT network(set_masklen('10.1.2.3'::inet, 24)), '10.1.2.3'::inet << '10.0.0.0/8'
SELECT trim_scale(avg(c_acctbal)), gcd(12, 18), factorial(5) FROM customer
SELECT (xpath('/a/text()', '<a>x</a>'::xml))[1]::text
SELECT (jsonb_each_text(payload::jsonb)).key FROM events
SELECT (json_each(payload)).* FROM events
SELECT u.* FROM unnest(ARRAY[1, 2], ARRAY['a', 'b']) AS u(n, s) WHERE n = ANY ('{1}'::int[])
SELECT w.word, count(*) FROM orders, regexp_split_to_table(lower(o_comment), '\s+') AS w(word) GROUP BY 1
SELECT name FROM users WHERE name SIMILAR TO '(A|B)%' AND email !~* '^test' ORDER BY name COLLATE "C" NULLS FIRST
SELECT grouping(country, plan), country, plan, bool_and(deleted_at IS NULL) FROM users GROUP BY CUBE (country, plan)
SELECT extname, extversion, pg_postmaster_start_time(), inet_server_port() FROM pg_extension
SELECT enumlabel FROM pg_enum e JOIN pg_type t ON t.oid = e.enumtypid WHERE pg_type_is_visible(t.oid) ORDER BY enumsortorder
EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM events WHERE user_id = 1
SELECT make_interval(days => 3), date_part('epoch', age(now(), created_at)) / 86400, isfinite(created_at) FROM users
