{% set helper_schema = get_helper_schema() %}
-- Whether a history table's columns have this digest. Numbers after it name columns of any type.
CREATE OR REPLACE FUNCTION {{ helper_schema }}.lastrow_fits(text, text, text) RETURNS boolean AS $$
SELECT $3 LIKE substr(md5({% block bytes %}convert_to(columns, 'UTF8'){% endblock %}), 1, 12) || '%'
FROM array_to_string(ARRAY(
    SELECT a.attname || ' ' || CASE WHEN $3 || ' ' LIKE '% ' || a.attnum || ' %' THEN '' ELSE
        replace(replace(replace(format_type(a.atttypid, a.atttypmod), ' without time zone', ''), ' with time zone', 'tz'), 'character varying', 'varchar')
        END || CASE WHEN a.attnotnull THEN '!,' ELSE ',' END
    FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE n.nspname = CAST($1 AS name) AND c.relname = CAST($2 AS name) AND a.attnum > 3 AND NOT a.attisdropped
    ORDER BY a.attnum
), '') AS columns
$$ LANGUAGE sql;
CREATE OR REPLACE {% block expect %}FUNCTION {{ helper_schema }}.lastrow_expect(text, text, text) RETURNS void{% endblock %} AS $$
BEGIN
    IF NOT {{ helper_schema }}.lastrow_fits($1, $2, $3) THEN
        RAISE EXCEPTION '%.% has other columns than this script expects: use lastrow migrate, and apply its migrations in order', $1, $2;
    END IF;
END
$$ LANGUAGE plpgsql;
