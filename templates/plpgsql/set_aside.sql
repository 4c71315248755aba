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
