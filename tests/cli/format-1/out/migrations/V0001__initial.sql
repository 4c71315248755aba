-- Migration 1, written by lastrow. Do not edit it. If it stops, run it again.

SET client_encoding = 'UTF8';
SET client_min_messages = warning;

CREATE SCHEMA IF NOT EXISTS dbo;

CREATE TABLE IF NOT EXISTS public.metadata (
    schemaname text,
    tablename text,
    key text
);

CREATE TABLE IF NOT EXISTS public.lastrow_migrations (
    project text,
    migration bigint,
    step text,
    row_count bigint
);

-- Whether a history table's columns have this digest. Numbers after it name columns of any type.
CREATE OR REPLACE FUNCTION pg_temp.lastrow_fits(text, text, text) RETURNS boolean AS $$
SELECT $3 LIKE substr(md5(convert_to(columns, 'UTF8')), 1, 12) || '%'
FROM array_to_string(ARRAY(
    SELECT a.attname || ' ' || CASE WHEN $3 || ' ' LIKE '% ' || a.attnum || ' %' THEN '' ELSE
        replace(replace(replace(format_type(a.atttypid, a.atttypmod), ' without time zone', ''), ' with time zone', 'tz'), 'character varying', 'varchar')
        END || CASE WHEN a.attnotnull THEN '!,' ELSE ',' END
    FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE n.nspname = CAST($1 AS name) AND c.relname = CAST($2 AS name) AND a.attnum > 3 AND NOT a.attisdropped
    ORDER BY a.attnum
), '') AS columns
$$ LANGUAGE sql;
CREATE OR REPLACE PROCEDURE pg_temp.lastrow_expect(text, text, text) AS $$
BEGIN
    IF NOT pg_temp.lastrow_fits($1, $2, $3) THEN
        RAISE EXCEPTION '%.% has other columns than this script expects: use lastrow migrate, and apply its migrations in order', $1, $2;
    END IF;
END
$$ LANGUAGE plpgsql;

DO $$
BEGIN
    IF (SELECT coalesce(sum(CASE WHEN migration > 1 OR (migration = 1 AND row_count IS NULL AND step <> 'a7a3c89f3d23') THEN 1 ELSE 0 END), 0) = 0
        FROM public.lastrow_migrations WHERE project = 'a7a3c89f3d23') IS NOT TRUE THEN
        RAISE '%', 'migration 1 is out of order: apply the migrations by number, each before any later one; public.lastrow_migrations lists those that have run';
    END IF;
END
$$;


-- dbo.city
BEGIN;

CREATE TABLE IF NOT EXISTS dbo.city_hist (
    update_version bigserial,
    delete_flag boolean NOT NULL DEFAULT false,
    changed_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    code text NOT NULL
);
CALL pg_temp.lastrow_expect('dbo', 'city_hist', '79ebc1b056f2');
CREATE UNIQUE INDEX IF NOT EXISTS city_hist_code_idx
    ON dbo.city_hist (code, update_version DESC) INCLUDE (changed_at);
CREATE UNIQUE INDEX IF NOT EXISTS city_hist_version_key
    ON dbo.city_hist (update_version);
CREATE INDEX IF NOT EXISTS city_hist_brin
    ON dbo.city_hist USING brin (changed_at) WITH (autosummarize = on);
COMMENT ON COLUMN dbo.city_hist.update_version IS 'lastrow: {"view":"city"}';

CREATE OR REPLACE VIEW dbo.city AS
SELECT
    k.code
FROM (
    SELECT DISTINCT ON (h.code) h.code, h.update_version
    FROM dbo.city_hist AS h
    ORDER BY h.code, h.update_version DESC
) AS k
JOIN dbo.city_hist AS h ON h.update_version = k.update_version
WHERE NOT h.delete_flag;

DELETE FROM public.metadata
WHERE schemaname = 'dbo' AND tablename = 'city_hist' AND key IS DISTINCT FROM 'code';
INSERT INTO public.metadata (schemaname, tablename, key)
SELECT 'dbo', 'city_hist', 'code'
WHERE NOT EXISTS (SELECT 1 FROM public.metadata WHERE schemaname = 'dbo' AND tablename = 'city_hist');

COMMIT;


-- dbo.deal
BEGIN;

CREATE TABLE IF NOT EXISTS dbo.deal_hist (
    update_version bigserial,
    delete_flag boolean NOT NULL DEFAULT false,
    changed_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    id integer NOT NULL,
    amount integer,
    name text,
    changed timestamp,
    -- A delete must say where it stands among the other rows of its key.
    CONSTRAINT lastrow_ordered_deletes CHECK (NOT delete_flag OR changed IS NOT NULL)
);
CALL pg_temp.lastrow_expect('dbo', 'deal_hist', '5ab730ca9852');
CREATE UNIQUE INDEX IF NOT EXISTS deal_hist_id_changed_idx
    ON dbo.deal_hist (id, changed DESC NULLS LAST, update_version DESC) INCLUDE (changed_at, delete_flag);
CREATE UNIQUE INDEX IF NOT EXISTS deal_hist_version_key
    ON dbo.deal_hist (update_version);
CREATE INDEX IF NOT EXISTS deal_hist_brin
    ON dbo.deal_hist USING brin (changed_at, changed) WITH (autosummarize = on);
COMMENT ON COLUMN dbo.deal_hist.update_version IS 'lastrow: {"view":"deal","order_by":["changed"]}';

CREATE OR REPLACE VIEW dbo.deal AS
SELECT
    k.id,
    h.amount,
    h.name,
    h.changed
FROM (
    SELECT DISTINCT ON (h.id) h.id, h.update_version
    FROM dbo.deal_hist AS h
    ORDER BY h.id, h.changed DESC NULLS LAST, h.update_version DESC
) AS k
JOIN dbo.deal_hist AS h ON h.update_version = k.update_version
WHERE NOT h.delete_flag;

CREATE OR REPLACE VIEW dbo.deal_versions AS
SELECT
    h.id,
    h.amount,
    h.name,
    h.changed,
    CASE
        WHEN h.lastrow_next < h.lastrow_time THEN h.lastrow_next
        ELSE h.lastrow_time
    END AS valid_from,
    h.lastrow_next AS valid_to,
    h.lastrow_next IS NULL AS is_current
FROM (
    SELECT
        h.*,
        min(h.lastrow_time) OVER (
            PARTITION BY h.id
            ORDER BY h.changed DESC NULLS LAST, h.update_version DESC
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS lastrow_next
    FROM (
        SELECT h.*
        FROM (
            SELECT
                h.*,
                lead(h.lastrow_rank) OVER (
                    PARTITION BY
                        coalesce(h.delete_flag, false),
                        h.id,
                        h.amount,
                        h.name,
                        h.changed
                    ORDER BY h.lastrow_rank
                ) AS lastrow_twin,
                lead(h.lastrow_time) OVER (
                    PARTITION BY
                        coalesce(h.delete_flag, false),
                        h.id,
                        h.amount,
                        h.name,
                        h.changed
                    ORDER BY h.lastrow_rank
                ) AS lastrow_twin_time
            FROM (
                SELECT
                    h.*,
                    row_number() OVER (
                        PARTITION BY h.id
                        ORDER BY h.changed DESC NULLS LAST, h.update_version DESC
                    ) AS lastrow_rank
                FROM (
                    SELECT
                        h.*,
                        CASE
                            WHEN h.delete_flag AND min(CASE WHEN h.delete_flag THEN 1 ELSE 0 END) OVER (
                                PARTITION BY h.id, h.changed
                            ) = 0
                            THEN h.changed_at
                            ELSE coalesce((h.changed AT TIME ZONE 'UTC'), CAST('-infinity' AS timestamptz))
                        END AS lastrow_time
                    FROM dbo.deal_hist AS h
                ) AS h
            ) AS h
        ) AS h
        WHERE NOT coalesce(h.lastrow_twin = h.lastrow_rank + 1 AND h.lastrow_twin_time <= h.lastrow_time, false)
    ) AS h
) AS h
WHERE NOT h.delete_flag;

DELETE FROM public.metadata
WHERE schemaname = 'dbo' AND tablename = 'deal_hist' AND key IS DISTINCT FROM 'id';
INSERT INTO public.metadata (schemaname, tablename, key)
SELECT 'dbo', 'deal_hist', 'id'
WHERE NOT EXISTS (SELECT 1 FROM public.metadata WHERE schemaname = 'dbo' AND tablename = 'deal_hist');

COMMIT;


-- dbo.visit
-- It has no key, so equal rows are counted: a delete takes one of them away.
BEGIN;

CREATE TABLE IF NOT EXISTS dbo.visit_hist (
    update_version bigserial,
    delete_flag boolean NOT NULL DEFAULT false,
    changed_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    url text
);
CALL pg_temp.lastrow_expect('dbo', 'visit_hist', '375d38f55194');
CREATE INDEX IF NOT EXISTS visit_hist_brin
    ON dbo.visit_hist USING brin (changed_at) WITH (autosummarize = on);
COMMENT ON COLUMN dbo.visit_hist.update_version IS 'lastrow: {"view":"visit"}';

CREATE OR REPLACE VIEW dbo.visit AS
SELECT
    h.url
FROM (
    SELECT
        h.*,
        sum(CASE WHEN h.delete_flag THEN -1 ELSE 1 END) OVER (
            PARTITION BY
                h.url
        ) AS lastrow_copies,
        row_number() OVER (
            PARTITION BY
                h.url
            ORDER BY CASE WHEN h.delete_flag THEN 1 ELSE 0 END
        ) AS lastrow_rank
    FROM dbo.visit_hist AS h
) AS h
WHERE h.lastrow_rank <= h.lastrow_copies AND NOT h.delete_flag;

DELETE FROM public.metadata
WHERE schemaname = 'dbo' AND tablename = 'visit_hist' AND key IS DISTINCT FROM '';
INSERT INTO public.metadata (schemaname, tablename, key)
SELECT 'dbo', 'visit_hist', ''
WHERE NOT EXISTS (SELECT 1 FROM public.metadata WHERE schemaname = 'dbo' AND tablename = 'visit_hist');

COMMIT;


INSERT INTO public.lastrow_migrations
SELECT 'a7a3c89f3d23', 1, 'a7a3c89f3d23', CAST(NULL AS bigint)
FROM (SELECT count(*) AS noted FROM public.lastrow_migrations WHERE project = 'a7a3c89f3d23' AND migration = 1 AND row_count IS NULL) AS m
WHERE m.noted = 0;

-- lastrow reads the rest of this file.
-- wrote schema/dbo/city.sql f5f7b2d62ae1
-- wrote schema/dbo/deal.sql 4ae41de6b274
-- wrote schema/dbo/visit.sql e14948a79072
-- lock d41d8cd98f00 c28b8a5409a7
-- id a7a3c89f3d23
-- checksum 5219efb319d5
