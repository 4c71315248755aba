{% include "shared/postgres/session.sql" %}


-- Runs `ddl` unless the table, or with no table the schema, is there already.
CREATE OR REPLACE FUNCTION {{ metadata.table.schema }}.lastrow_create(text, text, text) RETURNS text AS $$
DECLARE
    schema_name ALIAS FOR $1;
    table_name ALIAS FOR $2;
    ddl ALIAS FOR $3;
BEGIN
    IF table_name IS NULL THEN
        PERFORM 1 FROM pg_catalog.pg_namespace n WHERE n.nspname = schema_name;
    ELSE
        PERFORM 1 FROM pg_catalog.pg_namespace n JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid
        WHERE n.nspname = schema_name AND c.relname = table_name;
    END IF;
    IF FOUND THEN
        RETURN 'exists';
    END IF;
    EXECUTE ddl;
    RETURN 'created';
END;
$$ LANGUAGE plpgsql;
