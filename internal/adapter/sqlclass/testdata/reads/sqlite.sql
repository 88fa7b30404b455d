-- Dates
SELECT strftime('%Y-%m', created_at) AS month, count(*) FROM users GROUP BY month;
SELECT count(*) FROM events WHERE created_at > datetime('now', '-7 days');
SELECT date(o_orderdate, 'start of month', '+1 month', '-1 day') FROM orders;
SELECT avg(julianday(l_receiptdate) - julianday(l_shipdate)) FROM lineitem;
SELECT datetime(unixepoch(created_at) / 900 * 900, 'unixepoch') slot, count(*) FROM events GROUP BY slot;
SELECT CAST(strftime('%w', created_at) AS INTEGER) dow, time(created_at, 'localtime') FROM events;
SELECT timediff(deleted_at, created_at) FROM users WHERE deleted_at NOTNULL;
SELECT date(created_at, 'weekday 0', '-6 days') week, count(DISTINCT user_id) FROM events GROUP BY 1;
WITH RECURSIVE days(d) AS (VALUES ('2024-03-01') UNION ALL SELECT date(d, '+1 day') FROM days WHERE d < '2024-03-07') SELECT d, count(id) FROM days LEFT JOIN events ON date(created_at) = d GROUP BY d;
SELECT (CAST(strftime('%m', o_orderdate) AS INT) + 2) / 3 AS quarter, total(o_totalprice) FROM orders GROUP BY quarter;
SELECT sum(amount) OVER (ORDER BY julianday(created_at) RANGE 7 PRECEDING) FROM events;
WITH g AS (SELECT user_id, unixepoch(created_at) - lag(unixepoch(created_at), 1, 0) OVER (PARTITION BY user_id ORDER BY created_at) > 1800 AS fresh FROM events) SELECT user_id, sum(fresh) FROM g GROUP BY 1;
-- Aggregates
SELECT count(*) FILTER (WHERE kind = 'purchase') * 1.0 / count(*) FROM events;
SELECT country, group_concat(name, ', '), group_concat(DISTINCT plan) FROM users GROUP BY country;
SELECT string_agg(kind, '>' ORDER BY created_at) FROM events GROUP BY user_id;
SELECT user_id, kind, max(created_at) FROM events GROUP BY user_id;
SELECT iif(amount > 10, 'big', 'small'), ifnull(amount, 0), max(id, user_id), min(id, 2) FROM events;
SELECT printf('%.2f', sum(o_totalprice)), format('%,d', count(*)) FROM orders;
SELECT log10(p_retailprice), log2(p_size), pow(p_size, 2), mod(p_size, 4), trunc(p_retailprice), ceiling(p_retailprice) FROM part;
SELECT avg(o_totalprice) OVER (ORDER BY o_orderdate GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW) FROM orders;
SELECT sum(amount) FILTER (WHERE kind = 'purchase') OVER (PARTITION BY user_id) FROM events;
SELECT o_totalprice FROM orders ORDER BY 1 LIMIT 1 OFFSET (SELECT count(*) / 2 FROM orders);
SELECT typeof(amount), count(*) FROM events GROUP BY 1;
-- JSON
SELECT json_extract(payload, '$.device') device, count(*) FROM events GROUP BY device;
SELECT payload ->> '$.geo.city', payload -> 'items' -> 0 ->> 'sku' FROM events;
SELECT t.value, count(*) FROM events, json_each(payload, '$.tags') t GROUP BY t.value;
SELECT fullkey, atom FROM events e JOIN json_tree(e.payload) WHERE type NOT IN ('object', 'array');
SELECT id FROM events WHERE EXISTS (SELECT 1 FROM json_each(payload, '$.tags') WHERE value = 'a');
SELECT json_group_array(json_object('id', id, 'name', name)) FROM users;
SELECT json_group_object(r_name, r_regionkey) FROM region;
SELECT json_array_length(payload, '$.items'), json_type(payload, '$.ms'), json_valid(payload) FROM events;
SELECT json_set(payload, '$.seen', json('true')), json_remove(payload, '$.geo'), json_patch(payload, '{"v":2}') FROM events;
SELECT json_pretty(jsonb_extract(jsonb(payload), '$.geo')), json_quote(kind), json_array(id, kind) FROM events;
SELECT i.value ->> 'sku' sku, sum(i.value ->> 'qty') FROM events CROSS JOIN json_each(payload -> 'items') AS i GROUP BY sku;
SELECT * FROM users WHERE id IN (SELECT value FROM json_each('[1,2]'));
-- Text
SELECT substr(email, instr(email, '@') + 1) AS domain, count(*) FROM users GROUP BY domain;
SELECT * FROM users WHERE email GLOB '[a-c]*.com' OR name NOT GLOB '*[0-9]*';
SELECT name || ' <' || email || '>' AS "Full Name" FROM users ORDER BY name COLLATE NOCASE;
SELECT [name], `email`, "plan" FROM [users];
SELECT hex(name), quote(name), unicode(name), char(65, 10), octet_length(name), x'41' FROM users;
SELECT trim(o_clerk, 'Clerk#'), substring(o_orderpriority, 3) FROM orders;
SELECT length(p_name) - length(replace(p_name, ' ', '')) + 1 AS words FROM part;
WITH RECURSIVE split(word, rest) AS (SELECT '', p_name || ' ' FROM part UNION ALL SELECT substr(rest, 1, instr(rest, ' ') - 1), substr(rest, instr(rest, ' ') + 1) FROM split WHERE rest <> '') SELECT word FROM split WHERE word <> '';
SELECT lower(hex(randomblob(8))), like('a%', name), glob('A*', name) FROM users;
-- Shapes of query
SELECT rowid, * FROM orders ORDER BY random() LIMIT 1, 2;
SELECT * FROM users WHERE manager_id IS NOT 1 AND country IS NOT DISTINCT FROM 'FR' AND plan == 'pro' AND deleted_at ISNULL;
SELECT * FROM users u FULL JOIN events e ON e.user_id = u.id ORDER BY amount DESC NULLS LAST;
SELECT * FROM events INDEXED BY events_user WHERE user_id = 1;
SELECT count(*) FROM main.events NOT INDEXED WHERE likely(user_id > 0);
VALUES (1, 'one'), (2, 'two');
SELECT column1, column2 FROM (VALUES (1, 'a'), (2, 'b'));
WITH m AS MATERIALIZED (SELECT user_id FROM events) SELECT * FROM users WHERE id IN m;
SELECT * FROM (SELECT id FROM events ORDER BY id LIMIT 1) UNION ALL SELECT * FROM (SELECT id FROM events ORDER BY id DESC LIMIT 1);
WITH RECURSIVE tree(id, path) AS (SELECT id, name FROM users WHERE manager_id IS NULL UNION ALL SELECT u.id, path || '/' || u.name FROM users u, tree WHERE u.manager_id = tree.id ORDER BY 2) SELECT * FROM tree;
EXPLAIN QUERY PLAN SELECT * FROM events JOIN users ON users.id = user_id;
-- The catalog
SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%';
SELECT sql FROM sqlite_schema WHERE tbl_name = 'events';
SELECT sqlite_version(), sqlite_source_id();
PRAGMA table_info(orders);
PRAGMA main.table_xinfo('users');
PRAGMA table_list;
PRAGMA index_list(events);
PRAGMA index_info(events_user);
PRAGMA foreign_key_list("orders");
PRAGMA foreign_key_check;
PRAGMA integrity_check;
PRAGMA quick_check(10);
PRAGMA database_list;
PRAGMA user_version;
PRAGMA journal_mode;
PRAGMA foreign_keys;
pragma compile_options;
SELECT m.name, p.name, p.type FROM sqlite_master m JOIN pragma_table_info(m.name) p WHERE m.type = 'table';
SELECT m.name, f."table", f."from", f."to" FROM sqlite_schema m, pragma_foreign_key_list(m.name) f;
SELECT il.name, ii.name FROM pragma_index_list('events') il, pragma_index_info(il.name) ii;
SELECT page_count * page_size AS bytes FROM pragma_page_count(), pragma_page_size();
SELECT name, sum(pgsize) FROM dbstat GROUP BY name ORDER BY 2 DESC;
SELECT DISTINCT name FROM pragma_function_list ORDER BY 1;
SELECT type, count(*) FROM sqlite_temp_master GROUP BY type;
SELECT name, "unique", origin FROM pragma_index_list WHERE arg = 'events';
SELECT count(*) FROM pragma_foreign_key_check();
SELECT m.name FROM sqlite_master m WHERE type = 'table' AND NOT EXISTS (SELECT 1 FROM pragma_table_info(m.name) WHERE pk > 0);
-- Mixed
WITH cohorts AS (SELECT id, date(created_at, 'start of month') cohort FROM users) SELECT cohort, CAST((julianday(e.created_at) - julianday(cohort)) / 30 AS INT) m, count(DISTINCT c.id) FROM cohorts c JOIN events e ON e.user_id = c.id GROUP BY 1, 2;
SELECT strftime('%s', 'now') - strftime('%s', created_at), current_time FROM events;
SELECT printf('%.*c', count(*), '#') FROM events GROUP BY kind;
SELECT if(amount IS NULL, 0, amount), unhex('41'), round(amount, 1) FROM events;
SELECT key, count(*) FROM events, json_each(events.payload) GROUP BY key;
SELECT json_group_array(DISTINCT kind) FILTER (WHERE amount IS NULL) FROM events;
SELECT json_insert(payload, '$.tags[#]', 'c'), json_replace(payload, '$.ms', 0), json_error_position(payload) FROM events;
SELECT * FROM users WHERE name LIKE 'a%' COLLATE NOCASE AND id NOT IN () AND deleted_at NOT NULL;
SELECT group_concat(kind, '>') OVER (PARTITION BY user_id ORDER BY created_at ROWS 2 PRECEDING) FROM events;
SELECT 1_000 * 0x10, 7 >> 1, ~1, 1e3;
SELECT count() FROM users;
SELECT _rowid_, oid, kind 'Kind' FROM events LIMIT -1 OFFSET 1;
WITH x AS NOT MATERIALIZED (SELECT * FROM orders) SELECT * FROM x NATURAL LEFT JOIN x y;
SELECT name, ncol, wr, strict FROM pragma_table_list WHERE schema = 'main';
SELECT * FROM pragma_table_xinfo('events', 'main');
SELECT * FROM pragma_user_version, pragma_application_id, pragma_freelist_count;
SELECT * FROM pragma_integrity_check LIMIT 1;
SELECT name, sum(unused) * 100.0 / sum(pgsize) FROM dbstat('main', 1) GROUP BY name;
PRAGMA index_xinfo('events_user');
PRAGMA encoding;
PRAGMA main.page_size;
PRAGMA schema_version;
PRAGMA collation_list;
SELECT sqlite_compileoption_used('ENABLE_FTS5'), changes(), last_insert_rowid();
-- Less common forms.
SELECT datetime(unixepoch(created_at) / 900 * 900, 'unixepoch') slot, count(*) FROM events GROUP BY slot
SELECT date(created_at, 'weekday 0', '-6 days') week, total(amount) FROM events GROUP BY week
SELECT timediff(deleted_at, created_at), round(julianday('now') - julianday(created_at)) FROM users
SELECT t.fullkey, t.atom FROM events, json_tree(events.payload) AS t WHERE t.type NOT IN ('object', 'array')
SELECT i.value ->> 'sku', sum(i.value ->> '$.qty') FROM events e, json_each(e.payload, '$.items') i GROUP BY 1
SELECT json_group_object(kind, json(n)) FROM (SELECT kind, count(*) n FROM events GROUP BY kind)
SELECT json_pretty(json_patch(payload, '{"ms":null}')), json_error_position(payload) FROM events
SELECT jsonb_extract(jsonb(payload), '$.ms'), json_array_length(payload, '$.tags') FROM events
SELECT string_agg(name, ', ' ORDER BY name DESC), group_concat(DISTINCT country) FROM users
SELECT count(*) FILTER (WHERE kind = 'view') * 1.0 / nullif(count(*), 0) FROM events
SELECT id, sum(amount) OVER (ORDER BY julianday(created_at) RANGE BETWEEN 7 PRECEDING AND CURRENT ROW EXCLUDE CURRENT ROW) FROM events
SELECT id, ntile(4) OVER w, percent_rank() OVER (w ROWS UNBOUNDED PRECEDING) FROM events WINDOW w AS (ORDER BY amount NULLS LAST)
SELECT o_totalprice FROM orders ORDER BY 1 LIMIT 2 - (SELECT count(*) FROM orders) % 2 OFFSET (SELECT (count(*) - 1) / 2 FROM orders)
WITH RECURSIVE split(word, rest) AS (SELECT '', o_comment || ' ' FROM orders UNION ALL SELECT substr(rest, 1, instr(rest, ' ') - 1), substr(rest, instr(rest, ' ') + 1) FROM split WHERE rest <> '') SELECT word, count(*) FROM split GROUP BY 1
WITH big AS NOT MATERIALIZED (SELECT * FROM orders WHERE o_totalprice > 1e3) SELECT * FROM big NATURAL LEFT JOIN (SELECT l_orderkey AS o_orderkey FROM lineitem)
SELECT u.id, e.id FROM users u FULL OUTER JOIN events e ON e.user_id = u.id WHERE u.manager_id IS NOT DISTINCT FROM NULL
SELECT id FROM events INDEXED BY events_user WHERE user_id = 1 AND likely(amount NOTNULL)
SELECT name FROM users WHERE email GLOB '*@example.[co]*' AND name NOT LIKE 'a\_%' ESCAPE '\' ORDER BY name COLLATE NOCASE
SELECT format('%,d', CAST(sum(o_totalprice) AS INT)), printf('%.*c', count(*), '#') FROM orders
SELECT iif(amount ISNULL, 'none', typeof(amount)), quote(url), octet_length(url), unicode(kind) FROM events
SELECT concat_ws('/', country, plan), ltrim(rtrim(email, '.com'), 'a'), unhex(hex(name)) FROM users
SELECT sqrt(avg(l_quantity * l_quantity) - pow(avg(l_quantity), 2)), log2(count(*)), sign(min(l_tax)), ceiling(max(l_tax)) FROM lineitem
SELECT rowid, _rowid_, max(id, manager_id, 0) FROM users WHERE (country, plan) > ('DE', 'a')
SELECT * FROM users WHERE abs(random()) % 10 = 0 LIMIT 5, 10
SELECT m.name, p.name, p."notnull", p.dflt_value FROM sqlite_schema m JOIN pragma_table_xinfo(m.name) p WHERE m.type = 'table'
SELECT m.name, f."table", f."from", f."to" FROM sqlite_master m, pragma_foreign_key_list(m.name) f
SELECT l.name, i.name FROM pragma_index_list('events') l, pragma_index_xinfo(l.name) i WHERE i.key
SELECT page_count * page_size, freelist_count FROM pragma_page_count(), pragma_page_size(), pragma_freelist_count()
SELECT name, sum(pgsize), sum(unused) FROM dbstat GROUP BY name
SELECT * FROM pragma_table_list WHERE schema = 'main'
SELECT sqlite_version(), sqlite_source_id(), sqlite_compileoption_used('ENABLE_FTS5')
PRAGMA quick_check(5)
PRAGMA main.foreign_key_check(orders)
PRAGMA journal_mode
PRAGMA user_version
PRAGMA database_list
PRAGMA index_info('events_user')
PRAGMA compile_options
EXPLAIN QUERY PLAN SELECT * FROM events WHERE user_id = 1 ORDER BY created_at
SELECT column1, column2 FROM (VALUES (1, 'a'), (2, 'b')) WHERE column1 IN (SELECT id FROM users)
SELECT [name], `email`, "plan" FROM main.users AS [u] WHERE id BETWEEN 0x1 AND 1_000
SELECT user_id, kind, max(created_at) FROM events GROUP BY user_id HAVING count(*) > 0
SELECT CASE strftime('%w', created_at) WHEN '0' THEN 'Sun' ELSE 'other' END, CURRENT_DATE, time(created_at, 'localtime') FROM events
SELECT id FROM users EXCEPT SELECT user_id FROM events INTERSECT SELECT 3
SELECT id, id & 1, id << 2, ~id, amount IS TRUE FROM events
SELECT soundex(name), lower(hex(randomblob(4))), length(zeroblob(3)) FROM users
SELECT json_type(payload, '$.tags[#-1]'), payload -> 'geo' ->> 'city' FROM events WHERE json_valid(payload, 1)
SELECT kind, lag(kind, 1, 'start') OVER (PARTITION BY user_id ORDER BY created_at) || ' > ' || kind FROM events
SELECT count(*), count() FROM orders NOT INDEXED WHERE NOT EXISTS (SELECT 1 FROM customer WHERE c_custkey = o_custkey)
SELECT replace(o_clerk, '#', char(32)), substring(o_orderpriority, -3), like('1%', o_orderpriority), glob('*W', o_orderpriority) FROM orders
