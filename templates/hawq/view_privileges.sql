{% set helper_schema = get_helper_schema() %}
-- Saves the statements that give new_name the owner and the grants of a view or function, if that exists.
CREATE OR REPLACE FUNCTION {{ helper_schema }}.lastrow_save_privileges(old_schema name, old_name name, new_name text) RETURNS void AS $$
DECLARE
    saved record;
    statements text;
BEGIN
    FOR saved IN
        SELECT 'TABLE ' || new_name AS object_name, c.relowner AS owner_id, c.relacl AS acl
        FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid
        WHERE n.nspname = old_schema AND c.relname = old_name AND c.relkind = 'v'
        UNION ALL
        SELECT 'FUNCTION ' || new_name || '(' || oidvectortypes(p.proargtypes) || ')', p.proowner, p.proacl
        FROM pg_namespace n JOIN pg_proc p ON p.pronamespace = n.oid
        WHERE n.nspname = old_schema AND p.proname = old_name AND p.proretset
            AND oidvectortypes(p.proargtypes) ~ '^(timestamp with time zone(, )?){1,2}$'
    LOOP
        statements := 'ALTER ' || saved.object_name || ' OWNER TO ' || quote_ident(pg_get_userbyid(saved.owner_id)) || ';';
        IF saved.acl IS NOT NULL THEN
            statements := statements || 'REVOKE ALL ON ' || saved.object_name || ' FROM PUBLIC;'
                || {{ helper_schema }}.lastrow_format_acl(saved.acl, saved.object_name, '', true);
        END IF;
        EXECUTE 'INSERT INTO lastrow_saved_privileges VALUES (' || quote_literal(statements) || ')';
    END LOOP;
END
$$ LANGUAGE plpgsql;
CREATE OR REPLACE FUNCTION {{ helper_schema }}.lastrow_restore_privileges() RETURNS void AS $$
DECLARE
    saved record;
BEGIN
    FOR saved IN EXECUTE 'SELECT statements FROM lastrow_saved_privileges' LOOP
        EXECUTE saved.statements;
    END LOOP;
END
$$ LANGUAGE plpgsql;
