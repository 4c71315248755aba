-- lastrow writes schema/dbo/visit.sql. Edits to it will be lost.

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
