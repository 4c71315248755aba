{% extends "shared/feed_load.sql" %}
{% block temporary_table %}pg_temp.lastrow_batch{% endblock %}
{% block collation %} COLLATE "C"{% endblock %}
{% block before %}
BEGIN ISOLATION LEVEL READ COMMITTED;
-- A concurrent load of this feed waits here, and then sees the rows of this one.
{% set body %} BEGIN PERFORM pg_advisory_xact_lock(hashtext('lastrow feed'), hashtext({{ table.history | sql | literal }})); END {% endset %}
DO {{ body | dollar_quoted }};
SET LOCAL client_min_messages = warning;
SET LOCAL datestyle = ISO;
SET LOCAL extra_float_digits = 1;
-- The planner cannot see how large the files are, and takes them for a single row.
SET LOCAL enable_nestloop = off;
SET LOCAL jit = off;
SET LOCAL work_mem = '64MB';
{% endblock %}
{% block lines %}lastrow_parsed AS MATERIALIZED (
    SELECT
        h.lastrow_file, h.lastrow_position, h.lastrow_reason,
        {{ table.columns | listed(row, indent=8) }}
    FROM {{ feed.parsed }} AS h
), lastrow_files AS MATERIALIZED (
    SELECT
        lastrow_file,
        {{ get_file_sort_key(path="lastrow_file" | safe) | indent(8) }} COLLATE "C" AS lastrow_file_order
    FROM lastrow_parsed
    GROUP BY lastrow_file
), lastrow_lines AS (
    SELECT * FROM lastrow_parsed JOIN lastrow_files USING (lastrow_file)
){% endblock %}
{% block commit %}

-- The chain keeps this session, and so the temporary table, behind a connection pool.
COMMIT AND CHAIN;
{% endblock %}
{% block message %}(SELECT {{ summary | literal }} || ': ' || min(r.file_name || ': ' || r.reason)
            FROM {{ rejected_files | indent(12) }}){% endblock %}
{% block after %}
COMMIT;
{% endblock %}
