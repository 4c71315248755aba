CREATE TABLE account (
  id uuid PRIMARY KEY,
  address inet6,
  biography text COMPRESSED,
  settings json,
  doubled int AS (length(biography) * 2) PERSISTENT
) WITH SYSTEM VERSIONING;

CREATE TABLE contract (
  id int PRIMARY KEY,
  code char(4) NOT NULL UNIQUE,
  since timestamp(6) GENERATED ALWAYS AS ROW START,
  until timestamp(6) GENERATED ALWAYS AS ROW END,
  PERIOD FOR SYSTEM_TIME (since, until)
) WITH SYSTEM VERSIONING;

CREATE SEQUENCE numbers;
