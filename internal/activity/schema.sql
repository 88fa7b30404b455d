CREATE TABLE rpc_events (
  id             INTEGER PRIMARY KEY, -- never reused
  ts_ms          INTEGER NOT NULL,    -- when the request began, in Unix milliseconds
  session_id     TEXT,                -- a hash
  method         TEXT,
  server_name    TEXT,
  tool           TEXT,
  client         TEXT,
  principal      TEXT,
  endpoint       TEXT,
  origin         TEXT,
  config         TEXT,
  pid            INTEGER,
  run            INTEGER,             -- names the lock that the process holds while it lives
  call_id        INTEGER,
  request_bytes  INTEGER,             -- before the cut
  verdict        TEXT,
  rule           TEXT,
  ok             INTEGER,             -- NULL while running, or if the process died
  duration_ms    REAL,
  error          TEXT,
  response_bytes INTEGER,
  request_json   TEXT,
  response_json  TEXT
);

CREATE INDEX unfinished ON rpc_events (id) WHERE ok IS NULL;

-- An ordinary index costs nearly as much to write as the row. The next three
-- tables stand in for five of them, and are written once a batch.

-- Bit n of bits is set if row block*64+n has the term, such as tool=git_log.
CREATE TABLE marks (
  term  TEXT,
  block INTEGER,
  bits  INTEGER,
  PRIMARY KEY (term, block)
) WITHOUT ROWID;

-- The times of the 1,024 rows from id span*1024.
CREATE TABLE spans (span INTEGER PRIMARY KEY, first_ms INTEGER, last_ms INTEGER);

-- Finished requests by the minute and by the hour; c0 to c15 count them by duration.
CREATE TABLE rollups (
  step_ms INTEGER, ts_ms INTEGER, config TEXT, server_name TEXT,
  max_ms REAL, total_ms REAL, calls INTEGER, errors INTEGER,
  c0 INTEGER, c1 INTEGER, c2 INTEGER, c3 INTEGER, c4 INTEGER, c5 INTEGER, c6 INTEGER, c7 INTEGER,
  c8 INTEGER, c9 INTEGER, c10 INTEGER, c11 INTEGER, c12 INTEGER, c13 INTEGER, c14 INTEGER, c15 INTEGER,
  PRIMARY KEY (step_ms, ts_ms, config, server_name)
) WITHOUT ROWID;

-- The limits of each config that has rows here, for any process to apply.
CREATE TABLE configs (config TEXT PRIMARY KEY, retention_ms INTEGER, max_bytes INTEGER) WITHOUT ROWID;

CREATE TABLE totals (last_id INTEGER, lost INTEGER);
INSERT INTO totals VALUES (0, 0);
