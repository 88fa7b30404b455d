-- The tables that the reads in this directory use: those of TPC-H, and a few of an application.
-- Each file here is model-written and holds one statement a line.
CREATE TABLE region (r_regionkey integer PRIMARY KEY, r_name varchar(25), r_comment varchar(152));
CREATE TABLE nation (n_nationkey integer PRIMARY KEY, n_name varchar(25), n_regionkey integer REFERENCES region (r_regionkey), n_comment varchar(152));
CREATE TABLE part (p_partkey integer PRIMARY KEY, p_name varchar(55), p_mfgr varchar(25), p_brand varchar(10), p_type varchar(25), p_size integer, p_container varchar(10), p_retailprice decimal(15,2));
CREATE TABLE supplier (s_suppkey integer PRIMARY KEY, s_name varchar(25), s_address varchar(40), s_nationkey integer, s_phone varchar(15), s_acctbal decimal(15,2), s_comment varchar(101));
CREATE TABLE partsupp (ps_partkey integer, ps_suppkey integer, ps_availqty integer, ps_supplycost decimal(15,2), PRIMARY KEY (ps_partkey, ps_suppkey));
CREATE TABLE customer (c_custkey integer PRIMARY KEY, c_name varchar(25), c_address varchar(40), c_nationkey integer, c_phone varchar(15), c_acctbal decimal(15,2), c_mktsegment varchar(10), c_comment varchar(117));
CREATE TABLE orders (o_orderkey integer PRIMARY KEY, o_custkey integer REFERENCES customer (c_custkey), o_orderstatus char(1), o_totalprice decimal(15,2), o_orderdate date, o_orderpriority varchar(15), o_clerk varchar(15), o_shippriority integer, o_comment varchar(79));
CREATE TABLE lineitem (l_orderkey integer, l_partkey integer, l_suppkey integer, l_linenumber integer, l_quantity decimal(15,2), l_extendedprice decimal(15,2), l_discount decimal(15,2), l_tax decimal(15,2), l_returnflag char(1), l_linestatus char(1), l_shipdate date, l_commitdate date, l_receiptdate date, l_shipinstruct varchar(25), l_shipmode varchar(10), PRIMARY KEY (l_orderkey, l_linenumber));
CREATE TABLE users (id integer PRIMARY KEY, email varchar(100), name varchar(100), country varchar(2), plan varchar(10), manager_id integer, created_at timestamp NULL, deleted_at timestamp NULL);
CREATE TABLE events (id integer PRIMARY KEY, user_id integer, kind varchar(20), url varchar(200), amount decimal(10,2), payload json, created_at timestamp NULL);
CREATE INDEX events_user ON events (user_id, created_at);
CREATE VIEW active_users AS SELECT * FROM users WHERE deleted_at IS NULL;
INSERT INTO region VALUES (1, 'EUROPE', 'old'), (2, 'ASIA', 'large');
INSERT INTO nation VALUES (1, 'FRANCE', 1, 'a'), (2, 'GERMANY', 1, 'b'), (3, 'JAPAN', 2, 'c');
INSERT INTO part VALUES (1, 'forest green lace', 'Manufacturer#1', 'Brand#12', 'PROMO BRASS', 15, 'SM BOX', 901.00), (2, 'blue steel', 'Manufacturer#2', 'Brand#23', 'ECONOMY STEEL', 5, 'MED BOX', 1200.50);
INSERT INTO supplier VALUES (1, 'Supplier#1', '1 Rue Haute', 1, '13-555-0101', 5755.94, 'fine'), (2, 'Supplier#2', '2 Ring', 2, '31-555-0102', -20.00, 'Customer Complaints');
INSERT INTO partsupp VALUES (1, 1, 3325, 771.64), (2, 2, 8076, 993.49), (1, 2, 10, 700.00);
INSERT INTO customer VALUES (1, 'Customer#1', '3 Main', 1, '13-555-0103', 711.56, 'BUILDING', 'regular'), (2, 'Customer#2', '4 High', 2, '23-555-0104', 121.65, 'MACHINERY', NULL), (3, 'Customer#3', '5 Low', 3, '29-555-0105', 7498.12, 'BUILDING', 'new');
INSERT INTO orders VALUES (1, 1, 'O', 1736.65, '1995-01-02', '1-URGENT', 'Clerk#1', 0, 'special requests'), (2, 2, 'F', 469.29, '1994-12-01', '5-LOW', 'Clerk#2', 0, 'load data; drop'), (3, 1, 'F', 1938.46, '1995-09-14', '2-HIGH', 'Clerk#1', 0, 'none');
INSERT INTO lineitem VALUES (1, 1, 1, 1, 17, 1168.23, 0.04, 0.02, 'N', 'O', '1995-03-20', '1995-02-12', '1995-03-22', 'DELIVER IN PERSON', 'AIR'), (2, 2, 2, 1, 3, 469.29, 0.06, 0.05, 'R', 'F', '1994-12-20', '1994-12-25', '1994-12-28', 'NONE', 'MAIL'), (3, 1, 2, 1, 45, 1938.46, 0.06, 0.00, 'A', 'F', '1995-09-20', '1995-10-01', '1995-09-25', 'NONE', 'SHIP');
INSERT INTO users VALUES (1, 'ann@example.com', 'Ann Lee', 'FR', 'pro', NULL, '2024-01-05 10:00:00', NULL), (2, 'bo@example.org', 'Bo Chen', 'DE', 'free', 1, '2024-02-11 18:30:00', NULL), (3, 'cy@example.com', 'Cy Diaz', 'FR', 'free', 2, '2024-02-12 08:15:00', '2024-05-01 00:00:00');
INSERT INTO events VALUES (1, 1, 'view', 'https://example.com/pricing?utm_source=ad', NULL, '{"device":"ios","tags":["a","b"],"geo":{"city":"Paris"},"items":[{"sku":"x","qty":2}],"ms":120}', '2024-03-01 09:00:00'), (2, 1, 'purchase', 'https://example.com/pay', 49.90, '{"device":"web","tags":[],"geo":{"city":"Lyon"},"items":[{"sku":"y","qty":1}],"ms":340}', '2024-03-01 09:40:00'), (3, 2, 'signup', 'https://example.com/', NULL, '{"device":"web","tags":["b"],"geo":{},"items":[],"ms":80}', '2024-03-04 12:00:00');
