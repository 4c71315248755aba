-- Migration 3, written by lastrow. Do not edit it. If it stops, run it again.
--
-- review: dbo.deal.name was dropped before; its past makes way, in the column name_dropped
-- safe: dbo.deal.name is added, as integer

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

-- It follows migration 2. If this warehouse was built from schema/ as of that one, say so first:
--   INSERT INTO public.lastrow_migrations VALUES ('a7a3c89f3d23', 2, '9679833af1f9', NULL);
DO $$
BEGIN
    IF (SELECT coalesce(sum(CASE WHEN migration > 3 OR (migration = 3 AND row_count IS NULL AND step <> 'c52877aec361') THEN 1 ELSE 0 END), 0) = 0
        AND sum(CASE WHEN step = '9679833af1f9' THEN 1 ELSE 0 END) > 0
        FROM public.lastrow_migrations WHERE project = 'a7a3c89f3d23') IS NOT TRUE THEN
        RAISE '%', 'migration 3 is out of order: apply the migrations by number, each after the one before it and before any later one; public.lastrow_migrations lists those that have run';
    END IF;
END
$$;

-- Replacing a view loses its options, and dropping it loses more. These put it all back.
CREATE TEMPORARY TABLE IF NOT EXISTS lastrow_saved (rank serial, object text, is_ours boolean, steps text[]);
CREATE OR REPLACE FUNCTION pg_temp.lastrow_keep_options(name, name) RETURNS void AS $$
INSERT INTO pg_temp.lastrow_saved (object, is_ours, steps)
SELECT $2, true, ARRAY[format('ALTER VIEW %I.%I SET (%s)', $1, $2, array_to_string(c.reloptions, ', '))]
FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid
WHERE n.nspname = $1 AND c.relname = $2 AND c.reloptions IS NOT NULL
$$ LANGUAGE sql;
CREATE OR REPLACE FUNCTION pg_temp.lastrow_restore() RETURNS void AS $$
DECLARE
    saved record;
BEGIN
    FOR saved IN SELECT s.object, s.is_ours, s.steps[i] AS step
        FROM pg_temp.lastrow_saved s, generate_subscripts(s.steps, 1) i ORDER BY s.rank DESC, i
    LOOP
        BEGIN
            EXECUTE saved.step;
        EXCEPTION WHEN OTHERS THEN
            -- A column that has left our own view takes its grants and comment with it.
            CONTINUE WHEN saved.is_ours AND SQLSTATE = '42703';
            RAISE 'cannot keep %: %', saved.object, SQLERRM USING HINT = 'Change or drop it, and run this again.';
        END;
    END LOOP;
    DELETE FROM pg_temp.lastrow_saved;
END
$$ LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET check_function_bodies = off;

-- Saves and drops the views and functions that read an object, and then the object unless it is a
-- table. Anything else that depends on one of them makes its DROP fail.
CREATE OR REPLACE FUNCTION pg_temp.lastrow_take_down(home regclass, id oid, is_ours boolean) RETURNS void AS $$
DECLARE
    it record;
    other record;
    steps text[];
BEGIN
    FOR other IN
        SELECT DISTINCT CASE WHEN r.oid IS NULL THEN d.classid ELSE 'pg_class'::regclass::oid END AS home, coalesce(r.ev_class, d.objid) AS id
        FROM pg_depend d LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
        WHERE (d.refclassid, d.refobjid) IN (SELECT $1::oid, $2 UNION SELECT 'pg_type'::regclass::oid, reltype FROM pg_class WHERE $1 = 'pg_class'::regclass AND oid = $2)
            AND (d.classid = 'pg_proc'::regclass OR r.ev_class <> $2 AND r.rulename = '_RETURN')
    LOOP
        PERFORM pg_temp.lastrow_take_down(other.home, other.id, false);
    END LOOP;
    SELECT 'VIEW' AS kind, 'TABLE' AS granted, c.oid::regclass::text AS name, c.relowner AS owner, c.reloptions AS options,
        coalesce(c.relacl, acldefault('r', c.relowner)) AS acl, format('CREATE VIEW %s AS %s', c.oid::regclass, pg_get_viewdef(c.oid)) AS definition
    INTO it FROM pg_class c WHERE $1 = 'pg_class'::regclass AND c.oid = $2 AND c.relkind = 'v'
    UNION ALL
    SELECT 'FUNCTION', 'FUNCTION', p.oid::regprocedure::text, p.proowner, NULL, coalesce(p.proacl, acldefault('f', p.proowner)), pg_get_functiondef(p.oid)
    FROM pg_proc p WHERE $1 = 'pg_proc'::regclass AND p.oid = $2;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    FOR other IN
        SELECT pg_describe_object(d.classid, d.objid, 0) AS name FROM pg_depend d WHERE (d.refclassid, d.refobjid, d.deptype) = ($1, $2, 'a')
        UNION ALL SELECT 'the security label on ' || it.name FROM pg_seclabel l WHERE (l.classoid, l.objoid) = ($1, $2)
    LOOP
        RAISE 'cannot keep %', other.name USING HINT = 'Drop it, run this again, and put it back.';
    END LOOP;
    steps := ARRAY(
        SELECT s.step FROM (
            SELECT 1 AS turn, it.definition AS step WHERE NOT is_ours
            UNION ALL SELECT 2, format('ALTER VIEW %s SET (%s)', it.name, array_to_string(it.options, ', ')) WHERE it.options IS NOT NULL
            -- A new object gets default grants that the old one may have had taken away.
            UNION SELECT 3, format('REVOKE ALL ON %s %s FROM %s', it.granted, it.name, coalesce(quote_ident(r.rolname), 'PUBLIC'))
            FROM (SELECT 0::oid AS grantee UNION SELECT (aclexplode(defaclacl)).grantee FROM pg_default_acl) g LEFT JOIN pg_roles r ON r.oid = g.grantee
            WHERE r.rolname IS DISTINCT FROM current_user
            UNION ALL SELECT 4, format('ALTER %s %s OWNER TO %I', it.kind, it.name, pg_get_userbyid(it.owner))
            UNION ALL SELECT 5, format('GRANT %s %s ON %s %s TO %s %s', g.privilege_type, a.columns, it.granted, it.name,
                coalesce(quote_ident(r.rolname), 'PUBLIC'), CASE WHEN g.is_grantable THEN 'WITH GRANT OPTION' END)
            FROM (SELECT '' AS columns, it.acl UNION ALL SELECT format('(%I)', attname), attacl FROM pg_attribute WHERE it.kind = 'VIEW' AND attrelid = $2) a,
                aclexplode(a.acl) g LEFT JOIN pg_roles r ON r.oid = g.grantee
            UNION ALL SELECT 6, format('COMMENT ON %s IS %L', coalesce('COLUMN ' || it.name || '.' || quote_ident(a.attname), it.kind || ' ' || it.name), d.description)
            FROM pg_description d LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.objoid, d.objsubid) WHERE (d.classoid, d.objoid) = ($1, $2)
        ) s ORDER BY s.turn
    );
    INSERT INTO pg_temp.lastrow_saved (object, is_ours, steps) VALUES (it.name, $3, steps);
    EXECUTE format('DROP %s %s', it.kind, it.name);
END
$$ LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp;
CREATE OR REPLACE FUNCTION pg_temp.lastrow_set_aside(name, name) RETURNS SETOF void AS $$
SELECT pg_temp.lastrow_take_down(o.home, o.id, true)
FROM pg_namespace n JOIN (
    SELECT tableoid AS home, oid AS id, relnamespace AS space FROM pg_class WHERE relname = $2
    UNION ALL SELECT tableoid, oid, pronamespace FROM pg_proc WHERE proname = $2 AND proargtypes::oid[] <@ ARRAY['timestamptz'::regtype::oid] AND pronargs > 0
) o ON o.space = n.oid
WHERE n.nspname = $1
$$ LANGUAGE sql;


-- dbo.deal
BEGIN;

SELECT pg_temp.lastrow_set_aside('dbo', 'deal_versions');
SELECT pg_temp.lastrow_keep_options('dbo', 'deal');

DO $$
BEGIN
    IF pg_temp.lastrow_fits('dbo', 'deal_hist', '1c524ad15111') THEN
        ALTER TABLE dbo.deal_hist RENAME COLUMN name TO name_dropped;
        ALTER TABLE dbo.deal_hist ADD COLUMN IF NOT EXISTS name integer;
    END IF;
END
$$;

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

SELECT pg_temp.lastrow_restore();

COMMIT;


INSERT INTO public.lastrow_migrations
SELECT 'a7a3c89f3d23', 3, 'c52877aec361', CAST(NULL AS bigint)
FROM (SELECT count(*) AS noted FROM public.lastrow_migrations WHERE project = 'a7a3c89f3d23' AND migration = 3 AND row_count IS NULL) AS m
WHERE m.noted = 0;

-- lastrow reads the rest of this file.
-- wrote schema/dbo/deal.sql 96fab30c2a95
-- lock 8921b4b1f3e4 f2f565f8839b
-- id c52877aec361 9679833af1f9
-- checksum 2a2d8234a3a8
