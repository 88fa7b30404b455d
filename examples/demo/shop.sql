-- Made-up data.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT NOT NULL);
INSERT INTO customers (name, city) VALUES
  ('Amara Okafor', 'Lagos'), ('Jonas Berg', 'Oslo'), ('Mei Tanaka', 'Osaka'), ('Lucía Romero', 'Seville'),
  ('Tom Whelan', 'Cork'), ('Priya Nair', 'Kochi'), ('Sven Holm', 'Oslo');

CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, price REAL NOT NULL, stock INTEGER NOT NULL);
INSERT INTO products (name, price, stock) VALUES
  ('House espresso', 12.5, 140), ('Ethiopia Guji', 16, 8), ('Colombia Huila', 14, 62), ('Decaf Peru', 13, 0), ('Hand grinder', 49, 17);

CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers,
  product_id INTEGER NOT NULL REFERENCES products,
  quantity INTEGER NOT NULL,
  placed TEXT NOT NULL
);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
INSERT INTO orders SELECT i, 1 + i * i % 11 % 7, 1 + i * 7 % 13 % 5, 1 + i % 3, date('now', ((i - 500) / 6) || ' days') FROM n;
