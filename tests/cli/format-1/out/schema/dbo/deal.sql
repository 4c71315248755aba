-- lastrow writes schema/dbo/deal.sql. Edits to it will be lost.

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


-- dbo.deal
BEGIN;

CREATE TABLE IF NOT EXISTS dbo.deal_hist (
    update_version bigserial,
    delete_flag boolean NOT NULL DEFAULT false,
    changed_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    id integer NOT NULL,
    total bigint,
    -- The source no longer has this one.
    name_dropped text,
    changed timestamp,
    name integer,
    -- A delete must say where it stands among the other rows of its key.
    CONSTRAINT lastrow_ordered_deletes CHECK (NOT delete_flag OR changed IS NOT NULL)
);
CALL pg_temp.lastrow_expect('dbo', 'deal_hist', 'b520f730fb87');
CREATE UNIQUE INDEX IF NOT EXISTS deal_hist_id_changed_idx
    ON dbo.deal_hist (id, changed DESC NULLS LAST, update_version DESC) INCLUDE (changed_at, delete_flag);
CREATE UNIQUE INDEX IF NOT EXISTS deal_hist_version_key
    ON dbo.deal_hist (update_version);
CREATE INDEX IF NOT EXISTS deal_hist_brin
    ON dbo.deal_hist USING brin (changed_at, changed) WITH (autosummarize = on);
COMMENT ON COLUMN dbo.deal_hist.update_version IS 'lastrow: {"view":"deal","order_by":["changed"],"dropped":["name_dropped"]}';

CREATE OR REPLACE VIEW dbo.deal AS
SELECT
    k.id,
    h.total,
    h.changed,
    h.name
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
    h.total,
    h.changed,
    h.name,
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
                        h.total,
                        h.changed,
                        h.name
                    ORDER BY h.lastrow_rank
                ) AS lastrow_twin,
                lead(h.lastrow_time) OVER (
                    PARTITION BY
                        coalesce(h.delete_flag, false),
                        h.id,
                        h.total,
                        h.changed,
                        h.name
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
