-- Made-up data.
CREATE TABLE tickets (id INTEGER PRIMARY KEY, customer TEXT NOT NULL, subject TEXT NOT NULL, status TEXT NOT NULL);
INSERT INTO tickets (customer, subject, status) VALUES
  ('Jonas Berg', 'Parcel has not arrived', 'open'),
  ('Mei Tanaka', 'Is the decaf coming back?', 'open'),
  ('Tom Whelan', 'Grinder handle is loose', 'waiting'),
  ('Priya Nair', 'Change my delivery day', 'closed');
