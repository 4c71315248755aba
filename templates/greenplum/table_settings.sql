-- Gives a table the column grants and the options of another, except the options in managed_options.
-- Fails if the original has triggers or row-level security, which the copy would lack.
CREATE OR REPLACE FUNCTION pg_temp.lastrow_copy_settings(original regclass, copy_id regclass, managed_options text[])
RETURNS void AS $$
DECLARE
    statement text;
BEGIN
    IF (SELECT CAST(row_to_json(c) ->> 'relrowsecurity' AS boolean) FROM pg_class c WHERE c.oid = original)
        OR EXISTS (SELECT 1 FROM pg_trigger WHERE tgrelid = original AND NOT tgisinternal)
    THEN
        RAISE 'cannot keep the triggers or row-level security of % in a copy', copy_id
        USING HINT = 'Remove them, run this migration again, and add them to the new table.';
    END IF;
    FOR statement IN
        SELECT pg_temp.lastrow_format_acl(o.attacl, CAST(copy_id AS text), format(' (%I)', c.attname), true)
        FROM pg_attribute o JOIN pg_attribute c ON c.attrelid = copy_id AND c.attnum = o.attnum
        WHERE o.attrelid = original AND array_length(o.attacl, 1) > 0
        UNION ALL
        SELECT format('ALTER TABLE %s SET (%s = %L)', copy_id, o.option_name, o.option_value)
        FROM pg_options_to_table((SELECT reloptions FROM pg_class WHERE oid = original)) o
        WHERE o.option_name <> ALL (managed_options) AND o.option_name NOT IN (
            SELECT option_name FROM pg_options_to_table((SELECT reloptions FROM pg_class WHERE oid = copy_id))
        )
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$ LANGUAGE plpgsql;
