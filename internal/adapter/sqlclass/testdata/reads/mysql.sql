-- Dates
SELECT DATE_FORMAT(created_at, '%Y-%m') AS month, COUNT(*) FROM users GROUP BY month ORDER BY month;
SELECT COUNT(*) FROM events WHERE created_at > NOW() - INTERVAL 7 DAY;
SELECT * FROM orders WHERE o_orderdate BETWEEN DATE_SUB(CURDATE(), INTERVAL 1 YEAR) AND DATE_ADD(CURDATE(), INTERVAL '1-2' YEAR_MONTH);
SELECT YEAR(o_orderdate) y, QUARTER(o_orderdate) q, MONTHNAME(o_orderdate), SUM(o_totalprice) FROM orders GROUP BY 1, 2, 3;
SELECT YEARWEEK(created_at, 3), COUNT(DISTINCT user_id, kind) FROM events GROUP BY 1;
SELECT AVG(DATEDIFF(l_receiptdate, l_shipdate)) FROM lineitem;
SELECT TIMESTAMPDIFF(HOUR, created_at, IFNULL(deleted_at, UTC_TIMESTAMP())), TIMESTAMPADD(MONTH, 1, created_at) FROM users;
SELECT FROM_UNIXTIME(UNIX_TIMESTAMP(created_at) DIV 900 * 900) slot, COUNT(*) FROM events GROUP BY slot;
SELECT CONVERT_TZ(created_at, '+00:00', '+02:00'), DAYNAME(created_at), HOUR(created_at), WEEKDAY(created_at) FROM events;
SELECT LAST_DAY(o_orderdate), EXTRACT(YEAR_MONTH FROM o_orderdate), MAKEDATE(YEAR(o_orderdate), 1) FROM orders;
SELECT STR_TO_DATE('01/02/2024', '%d/%m/%Y'), DATE '2024-01-01', TIMESTAMP '2024-01-01 10:00:00', TIME '10:00:00';
SELECT SEC_TO_TIME(AVG(TIME_TO_SEC(TIMEDIFF(deleted_at, created_at)))) FROM users;
SELECT DATE(created_at) - INTERVAL WEEKDAY(created_at) DAY AS week_start, COUNT(*) FROM events GROUP BY week_start;
SELECT PERIOD_DIFF(DATE_FORMAT(e.created_at, '%Y%m'), DATE_FORMAT(u.created_at, '%Y%m')) AS age, COUNT(DISTINCT u.id) FROM users u JOIN events e ON e.user_id = u.id GROUP BY age;
WITH RECURSIVE days AS (SELECT CAST('2024-03-01' AS DATE) d UNION ALL SELECT d + INTERVAL 1 DAY FROM days WHERE d < '2024-03-07') SELECT d, COUNT(id) FROM days LEFT JOIN events ON DATE(created_at) = d GROUP BY d;
SELECT ADDDATE(o_orderdate, 30), SUBDATE(o_orderdate, INTERVAL 1 WEEK), TO_DAYS(o_orderdate), DAYOFYEAR(o_orderdate) FROM orders;
-- Aggregates
SELECT SUM(kind = 'purchase') / COUNT(*), SUM(IF(amount > 10, amount, 0)) FROM events;
SELECT country, GROUP_CONCAT(DISTINCT name ORDER BY name SEPARATOR ', ') FROM users GROUP BY country;
SELECT country, plan, COUNT(*) FROM users GROUP BY country, plan WITH ROLLUP;
SELECT STD(o_totalprice), STDDEV_SAMP(o_totalprice), VARIANCE(o_totalprice), BIT_OR(o_shippriority) FROM orders;
SELECT user_id, SUBSTRING_INDEX(GROUP_CONCAT(kind ORDER BY created_at DESC), ',', 1) FROM events GROUP BY user_id;
SELECT FORMAT(SUM(o_totalprice), 2), TRUNCATE(AVG(o_totalprice), 1), MOD(COUNT(*), 2), POW(2, 10), LOG10(100) FROM orders;
SELECT ELT(INTERVAL(o_totalprice, 0, 500, 1500), 'small', 'medium', 'large') size, COUNT(*) FROM orders GROUP BY size;
SELECT GREATEST(l_shipdate, l_commitdate), LEAST(l_tax, l_discount), ISNULL(l_tax) FROM lineitem;
SELECT kind, COUNT(*) n FROM events GROUP BY kind HAVING n > 0 ORDER BY FIELD(kind, 'signup', 'view', 'purchase');
SELECT DISTINCT o_clerk, MEDIAN(o_totalprice) OVER (PARTITION BY o_clerk) FROM orders;
SELECT DISTINCT PERCENTILE_CONT(0.9) WITHIN GROUP (ORDER BY o_totalprice) OVER () FROM orders;
-- JSON
SELECT JSON_UNQUOTE(JSON_EXTRACT(payload, '$.device')) device, COUNT(*) FROM events GROUP BY device;
SELECT JSON_VALUE(payload, '$.geo.city') FROM events;
SELECT id FROM events WHERE JSON_CONTAINS(payload, '"a"', '$.tags') OR JSON_CONTAINS_PATH(payload, 'one', '$.coupon');
SELECT JSON_KEYS(payload), JSON_LENGTH(payload, '$.items'), JSON_DEPTH(payload), JSON_TYPE(payload), JSON_VALID(payload) FROM events;
SELECT i.sku, SUM(i.qty) FROM events, JSON_TABLE(payload, '$.items[*]' COLUMNS (n FOR ORDINALITY, sku VARCHAR(20) PATH '$.sku', qty INT PATH '$.qty' DEFAULT '0' ON EMPTY)) i GROUP BY i.sku;
SELECT t.* FROM events e JOIN JSON_TABLE(e.payload, '$' COLUMNS (device TEXT PATH '$.device', NESTED PATH '$.tags[*]' COLUMNS (tag TEXT PATH '$'))) AS t;
SELECT JSON_ARRAYAGG(JSON_OBJECT('id', id, 'name', name)) FROM users;
SELECT JSON_OBJECTAGG(r_name, r_regionkey) FROM region;
SELECT JSON_SET(payload, '$.seen', TRUE), JSON_REMOVE(payload, '$.geo'), JSON_MERGE_PATCH(payload, '{"v": 2}') FROM events;
SELECT JSON_SEARCH(payload, 'all', 'b'), JSON_OVERLAPS(JSON_EXTRACT(payload, '$.tags'), JSON_ARRAY('a')) FROM events;
SELECT AVG(CAST(JSON_EXTRACT(payload, '$.ms') AS UNSIGNED)) FROM events;
-- Text
SELECT SUBSTRING_INDEX(email, '@', -1) AS domain, COUNT(*) FROM users GROUP BY domain;
SELECT * FROM users WHERE email REGEXP '^[a-c].*\\.com$' OR name NOT RLIKE 'x' OR name LIKE BINARY 'Ann%';
SELECT REGEXP_SUBSTR(url, 'utm_source=[a-z]+'), REGEXP_REPLACE(url, '[?].*', ''), LOCATE('?', url), INSTR(url, '//') FROM events;
SELECT LPAD(id, 6, '0'), LEFT(name, 1), RIGHT(email, 3), CHAR_LENGTH(name), REVERSE(name), MD5(email), SHA2(email, 256) FROM users;
SELECT TRIM(LEADING 'Clerk#' FROM o_clerk), SUBSTRING(o_orderpriority FROM 3 FOR 4), POSITION('-' IN o_orderpriority) FROM orders;
SELECT `name` AS `Full Name`, "it's", 'a\'b' AS 'quoted' FROM `users` ORDER BY CONVERT(name USING utf8mb4) COLLATE utf8mb4_bin; # by bytes
SELECT FIND_IN_SET(country, 'FR,DE'), SOUNDEX(name), HEX(name), INSERT(email, 2, 3, '***'), CHAR(65), _utf8mb4'x', N'y', x'41', 0b1 FROM users;
SELECT CONVERT(o_totalprice, SIGNED), CAST(o_orderdate AS DATETIME), CAST(o_totalprice AS DOUBLE) FROM orders;
SELECT INET_NTOA(INET_ATON('10.0.0.1')), CRC32(email) % 100 < 10 AS sampled, CONV('ff', 16, 10), UUID() FROM users;
SELECT ST_Distance_Sphere(POINT(2.35, 48.85), POINT(13.4, 52.5)), ST_AsText(ST_GeomFromText('POINT(1 2)'));
-- Shapes of query
SELECT * FROM orders ORDER BY RAND() LIMIT 1, 2;
SELECT SQL_NO_CACHE COUNT(*) FROM events FORCE INDEX (events_user) WHERE user_id = 1;
SELECT STRAIGHT_JOIN u.name FROM users u JOIN events e USE INDEX (events_user) ON e.user_id = u.id;
SELECT /*+ MAX_EXECUTION_TIME(1000) */ * FROM users WHERE manager_id <=> NULL XOR plan = 'free';
SELECT 1 + 1 FROM DUAL;
(SELECT id FROM events ORDER BY id LIMIT 1) UNION ALL (SELECT id FROM events ORDER BY id DESC LIMIT 1) ORDER BY id;
SELECT * FROM part WHERE p_retailprice >= ALL (SELECT p_retailprice FROM part) OR p_size = ANY (SELECT 5);
SELECT * FROM orders ORDER BY o_totalprice DESC OFFSET 1 ROWS FETCH FIRST 2 ROWS ONLY;
VALUES (1, 'one'), (2, 'two');
EXPLAIN FORMAT=JSON SELECT * FROM events JOIN users ON users.id = user_id;
ANALYZE SELECT COUNT(*) FROM lineitem;
-- The catalog
SHOW DATABASES;
SHOW FULL TABLES WHERE Table_type = 'BASE TABLE';
SHOW TABLES LIKE 'p%';
SHOW FULL COLUMNS FROM orders;
SHOW CREATE TABLE events;
SHOW CREATE VIEW active_users;
SHOW INDEX FROM events;
SHOW TABLE STATUS LIKE 'users';
SHOW VARIABLES LIKE 'max_conn%';
SHOW GLOBAL STATUS WHERE Variable_name IN ('Threads_connected', 'Uptime');
SHOW FULL PROCESSLIST;
SHOW ENGINE INNODB STATUS;
SHOW GRANTS FOR CURRENT_USER();
SHOW TRIGGERS;
SHOW WARNINGS;
SHOW SLAVE STATUS;
DESCRIBE users;
DESC lineitem l_tax;
SELECT VERSION(), DATABASE(), CURRENT_USER(), USER(), CONNECTION_ID(), @@sql_mode, @@global.time_zone;
SELECT table_name, table_rows, ROUND((data_length + index_length) / 1024 / 1024, 2) AS mb FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY mb DESC;
SELECT column_name, column_type, is_nullable, column_key FROM information_schema.COLUMNS WHERE table_schema = SCHEMA() AND table_name = 'orders' ORDER BY ordinal_position;
SELECT table_name, column_name, referenced_table_name FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL;
SELECT table_name, index_name, GROUP_CONCAT(column_name ORDER BY seq_in_index) FROM information_schema.statistics WHERE table_schema = DATABASE() GROUP BY 1, 2;
SELECT id, user, time, state, LEFT(info, 80) FROM information_schema.processlist WHERE command <> 'Sleep';
SELECT trx_id, trx_started, trx_rows_locked FROM information_schema.innodb_trx;
SELECT digest_text, count_star, sum_timer_wait / 1e12 FROM performance_schema.events_statements_summary_by_digest ORDER BY 3 DESC LIMIT 10;
SELECT user, host FROM mysql.user;
-- Mixed
WITH cohorts AS (SELECT id, DATE_FORMAT(created_at, '%Y-%m-01') AS cohort FROM users) SELECT cohort, TIMESTAMPDIFF(MONTH, cohort, e.created_at) AS m, COUNT(DISTINCT c.id) FROM cohorts c JOIN events e ON e.user_id = c.id GROUP BY cohort, m;
SELECT SUM(created_at >= CURRENT_DATE - INTERVAL 1 DAY) d1, SUM(created_at >= CURRENT_DATE() - INTERVAL 7 DAY) d7, SUM(created_at >= NOW(3) - INTERVAL 30 DAY) d30 FROM events;
SELECT DATE_ADD(MAKEDATE(YEAR(o_orderdate), 1), INTERVAL QUARTER(o_orderdate) - 1 QUARTER) FROM orders;
SELECT o_orderdate + INTERVAL o_shippriority DAY, WEEK(o_orderdate, 1), DAYOFWEEK(o_orderdate) IN (1, 7) AS weekend FROM orders;
SELECT TIME_FORMAT(TIME(created_at), '%H:00') AS hour, COUNT(*) count FROM events GROUP BY hour;
SELECT CONCAT(ROUND(100 * COUNT(*) / SUM(COUNT(*)) OVER (), 1), '%') AS share, kind FROM events GROUP BY kind;
SELECT user_id, GROUP_CONCAT(kind ORDER BY created_at SEPARATOR ' > ' LIMIT 3) FROM events GROUP BY user_id;
SELECT IFNULL(country, 'ALL') AS country, COUNT(*) total FROM users GROUP BY country WITH ROLLUP HAVING total > 0;
SELECT JSON_QUERY(payload, '$.geo'), JSON_EXISTS(payload, '$.ms'), JSON_DETAILED(payload) FROM events;
SELECT JSON_ARRAYAGG(kind ORDER BY created_at) FROM events GROUP BY user_id;
SELECT CAST(JSON_VALUE(payload, '$.ms') AS INTEGER), CAST(amount AS CHAR CHARACTER SET utf8mb4), CAST(id AS DECIMAL(10, 2)) FROM events;
SELECT CAST(id AS VARCHAR(10)), CAST(amount AS INT) FROM events;
SELECT REPEAT('*', COUNT(*)) AS bar, ROUND(o_totalprice, -3) AS bucket FROM orders GROUP BY bucket;
SELECT UCASE(MID(name, 1, 1)), SUBSTR(name, -3), STRCMP(name, email), TO_BASE64(email), name SOUNDS LIKE 'Anne' FROM users;
SELECT * FROM users WHERE BINARY email <> LOWER(email) OR !(id > 0) OR id MOD 2 = 0 && plan IS NOT NULL;
SELECT LAG(o_totalprice, 1) OVER w, NTILE(10) OVER w, STDDEV(o_totalprice) OVER w FROM orders WINDOW w AS (ORDER BY o_orderdate);
SELECT SQL_CALC_FOUND_ROWS * FROM orders LIMIT 1 OFFSET 1;
SELECT DISTINCTROW plan FROM users IGNORE INDEX (PRIMARY) ORDER BY plan IS NULL, plan;
SELECT seq FROM seq_1_to_10;
SELECT id FROM users EXCEPT ALL SELECT user_id FROM events;
SELECT TO_CHAR(o_orderdate, 'YYYY-MM'), ADD_MONTHS(o_orderdate, 1), NVL(o_comment, '') FROM orders;
SELECT t.table_name, c.constraint_type FROM information_schema.tables t LEFT JOIN information_schema.table_constraints c USING (table_schema, table_name) WHERE t.table_schema = DATABASE();
SELECT routine_name, routine_type FROM information_schema.routines;
SELECT @@innodb_buffer_pool_size / POWER(1024, 3) AS gb, @@SESSION.tx_isolation, CHARSET('a'), COLLATION('a');
SHOW KEYS FROM orders WHERE Key_name = 'PRIMARY';
SHOW PROCEDURE STATUS WHERE Db = DATABASE();
SHOW CHARACTER SET;
SHOW ENGINES;
SHOW MASTER STATUS;
EXPLAIN EXTENDED SELECT * FROM users;
-- Less common forms.
SELECT FROM_UNIXTIME(UNIX_TIMESTAMP(created_at) DIV 900 * 900) AS slot, COUNT(*) FROM events GROUP BY slot
SELECT YEARWEEK(created_at, 3), DAYNAME(created_at), MAKEDATE(YEAR(created_at), 1) + INTERVAL QUARTER(created_at) - 1 QUARTER FROM events
SELECT PERIOD_DIFF(EXTRACT(YEAR_MONTH FROM e.created_at), DATE_FORMAT(u.created_at, '%Y%m')) m, COUNT(DISTINCT u.id) FROM users u JOIN events e ON e.user_id = u.id GROUP BY m
SELECT SEC_TO_TIME(AVG(TIME_TO_SEC(TIMEDIFF(deleted_at, created_at)))) FROM users
SELECT CONVERT_TZ(created_at, '+00:00', @@session.time_zone), UTC_TIMESTAMP(3) FROM events
SELECT SUBSTRING_INDEX(GROUP_CONCAT(kind ORDER BY created_at DESC SEPARATOR '|'), '|', 1) FROM events GROUP BY user_id
SELECT GROUP_CONCAT(kind ORDER BY id LIMIT 2) FROM events
SELECT DISTINCT kind, MEDIAN(amount) OVER (PARTITION BY kind) FROM events
SELECT DISTINCT PERCENTILE_DISC(0.9) WITHIN GROUP (ORDER BY o_totalprice) OVER (PARTITION BY o_orderstatus) FROM orders
SELECT j.sku, j.n FROM events, JSON_TABLE(payload, '$.items[*]' COLUMNS (n FOR ORDINALITY, sku VARCHAR(10) PATH '$.sku' DEFAULT '"?"' ON EMPTY)) j
SELECT JSON_VALUE(payload, '$.geo.city'), JSON_QUERY(payload, '$.tags'), JSON_EXISTS(payload, '$.ms') FROM events
SELECT JSON_OBJECTAGG(kind, n) FROM (SELECT kind, COUNT(*) n FROM events GROUP BY kind) k
SELECT JSON_ARRAYAGG(DISTINCT kind ORDER BY kind) FROM events
SELECT id FROM events WHERE JSON_SEARCH(payload, 'one', 'Par%') IS NOT NULL AND JSON_CONTAINS_PATH(payload, 'all', '$.ms', '$.geo')
SELECT ELT(INTERVAL(o_totalprice, 0, 500, 1000), 'low', 'mid', 'high') band, COUNT(*) FROM orders GROUP BY band
SELECT name FROM users ORDER BY FIELD(plan, 'pro', 'free'), ISNULL(manager_id), name COLLATE utf8mb4_bin
SELECT name FROM users WHERE name SOUNDS LIKE 'Anne Lee' OR email RLIKE '^bo' OR BINARY country = 'fr'
SELECT BIT_XOR(CRC32(CONCAT_WS('#', id, email, name))) FROM users
SELECT SQL_NO_CACHE STRAIGHT_JOIN e.id FROM users u JOIN events e FORCE INDEX (events_user) ON e.user_id = u.id LIMIT 1, 2
SELECT country, plan, COUNT(*) FROM users GROUP BY country, plan WITH ROLLUP HAVING COUNT(*) > 0
SELECT o_orderkey FROM orders ORDER BY o_totalprice OFFSET 1 ROWS FETCH NEXT 1 ROWS ONLY
SELECT o_orderkey FROM orders ORDER BY o_orderstatus FETCH FIRST 1 ROWS WITH TIES
(SELECT id FROM users) EXCEPT ALL (SELECT user_id FROM events) ORDER BY 1
SELECT id, NTH_VALUE(amount, 2) OVER w, CUME_DIST() OVER (ORDER BY id) FROM events WINDOW w AS (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
SELECT CAST(amount AS DOUBLE), CAST(id AS INTEGER), CONVERT(url USING latin1), CAST(created_at AS CHAR(10)) FROM events
SELECT CAST(id AS VARCHAR(10)) FROM users
SELECT INET_NTOA(INET_ATON('10.1.2.3') & 0xFFFFFF00), IS_IPV4('10.1.2.3'), HEX(INET6_ATON('::1'))
SELECT ST_Distance_Sphere(POINT(2.35, 48.85), POINT(4.83, 45.76)) / 1000
SELECT TRIM(LEADING 'https://' FROM url), REGEXP_SUBSTR(url, 'utm_source=[a-z]+'), CHAR_LENGTH(url) - CHAR_LENGTH(REPLACE(url, '/', '')) FROM events
SELECT table_name, FORMAT((data_length + index_length) / POWER(1024, 2), 2), data_free, auto_increment FROM information_schema.tables WHERE table_schema = SCHEMA()
SELECT trx_id, TIMESTAMPDIFF(SECOND, trx_started, NOW()), trx_rows_locked FROM information_schema.innodb_trx
SELECT digest_text, count_star, sum_timer_wait / 1e12 FROM performance_schema.events_statements_summary_by_digest ORDER BY 3 DESC LIMIT 10
SELECT * FROM sys.schema_unused_indexes
SELECT table_name, sys.format_bytes(data_length) FROM information_schema.tables LIMIT 3
SHOW ENGINE INNODB STATUS
SHOW FULL PROCESSLIST
SHOW TABLE STATUS WHERE `Rows` > 0
SHOW SLAVE STATUS
SHOW ALL SLAVES STATUS
SHOW CREATE VIEW active_users
SHOW GRANTS FOR CURRENT_USER()
SHOW FUNCTION STATUS WHERE Db = DATABASE()
SHOW TRIGGERS LIKE 'users'
SHOW GLOBAL VARIABLES WHERE Variable_name IN ('max_connections', 'wait_timeout')
ANALYZE FORMAT=JSON SELECT * FROM events WHERE user_id = 1
EXPLAIN EXTENDED SELECT * FROM users WHERE id IN (SELECT user_id FROM events)
SELECT STR_TO_DATE('31/01/2024', GET_FORMAT(DATE, 'EUR')), LAST_DAY(CURDATE() - INTERVAL 1 MONTH), TO_DAYS(NOW())
SELECT STD(l_quantity), VAR_SAMP(l_quantity), EXP(AVG(LN(l_quantity))), TRUNCATE(AVG(l_tax), 3) FROM lineitem
SELECT id FROM users WHERE (country, plan) IN (('FR', 'pro'), ('DE', 'free')) XOR manager_id <=> NULL
SELECT NVL(manager_id, 0), ADD_MONTHS(created_at, 1), TO_CHAR(created_at, 'YYYY-MM') FROM users
