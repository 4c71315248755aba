{% set helper_schema = get_helper_schema() %}
{# In the PL/pgSQL of PostgreSQL 8.2, which has no aclexplode() and no format(). #}
-- Returns the statements that grant, or else revoke, an access control list on an object.
CREATE OR REPLACE FUNCTION {{ helper_schema }}.lastrow_format_acl(acl aclitem[], object_name text, column_list text, is_grant boolean)
RETURNS text AS $$
DECLARE
    privilege_names text[] := string_to_array('SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER EXECUTE USAGE MAINTAIN', ' ');
    item text;
    grantee text;
    codes text;
    statements text := '';
BEGIN
    FOR item_index IN 1 .. coalesce(array_upper(acl, 1), 0) LOOP
        -- An item is grantee=codes/grantor. A * after a code is the grant option.
        item := array_to_string(ARRAY[acl[item_index]], '');
        grantee := substring(item FROM '^((?:"[^"]*")+|[^="]*)=');
        codes := split_part(substr(item, length(grantee) + 2), '/', 1);
        grantee := CASE WHEN grantee = '' THEN 'PUBLIC' WHEN grantee LIKE '"%' THEN grantee ELSE quote_ident(grantee) END;
        IF is_grant THEN
            FOR code_index IN 1 .. length(codes) LOOP
                CONTINUE WHEN substr(codes, code_index, 1) = '*';
                statements := statements || 'GRANT ' || privilege_names[strpos('rawdDxtXUm', substr(codes, code_index, 1))]
                    || column_list || ' ON ' || object_name || ' TO ' || grantee
                    || CASE WHEN substr(codes, code_index + 1, 1) = '*' THEN ' WITH GRANT OPTION;' ELSE ';' END;
            END LOOP;
        ELSE
            statements := statements || 'REVOKE ALL ON ' || object_name || ' FROM ' || grantee || ';';
        END IF;
    END LOOP;
    RETURN statements;
END
$$ LANGUAGE plpgsql;
-- Gives a table or sequence the owner and the grants of another, in place of its default grants.
CREATE OR REPLACE FUNCTION {{ helper_schema }}.lastrow_copy_privileges(original regclass, copy_id regclass) RETURNS void AS $$
DECLARE
    copy_name text := textin(regclassout(copy_id));
    relation record;
    statements text;
BEGIN
    SELECT o.relacl AS original_acl, c.relacl AS copy_acl, quote_ident(pg_get_userbyid(o.relowner)) AS owner_name
    INTO relation FROM pg_class o, pg_class c WHERE o.oid = original AND c.oid = copy_id;
    statements := {{ helper_schema }}.lastrow_format_acl(relation.copy_acl, copy_name, '', false);
    -- The sequence of a serial column has changed owner with its table, which makes this a no-op.
    statements := statements || 'ALTER TABLE ' || copy_name || ' OWNER TO ' || relation.owner_name || ';';
    IF relation.original_acl IS NULL THEN
        statements := statements || 'GRANT ALL ON ' || copy_name || ' TO ' || relation.owner_name || ';';
    END IF;
    EXECUTE statements || {{ helper_schema }}.lastrow_format_acl(relation.original_acl, copy_name, '', true);
END
$$ LANGUAGE plpgsql;
