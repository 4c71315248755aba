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
