{# The reconciling view and the dimension table. The view compares values, so loading a file again adds no rows. #}
{% macro time_of(run) %}{% include "jobs/sqoop/hive/run_time.sql" %}{% endmacro %}
{% macro as_next(columns) %}{% for column in columns %} AND h.{{ column.name }} <=> lead(h.{{ column.name }}) OVER w{% endfor %}{% endmacro %}
{% set order = table.order | reject("in", table.key) | list %}
{% set full = import.has_full_imports %}
{% set whole_key = "OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)" | safe %}
{% set query %}
{% include "jobs/sqoop/hive/existing_rows.sql" if import.existing else "jobs/sqoop/hive/own_rows.sql" %}
, lastrow_both AS (
    SELECT
        true AS lastrow_is_staged, h.lastrow_place, {% if import.existing %}''{% else %}h.lastrow_run{% endif %} AS lastrow_run,
{% if full %}
        h.lastrow_is_full,
{% endif %}
        CAST(NULL AS {{ target.version_type }}) AS update_version, false AS delete_flag,
        {{ table.stored | commas(row) }}
{% if import.existing %}
    FROM lastrow_parsed AS h
    WHERE h.lastrow_reason IS NULL
{% else %}
    FROM lastrow_rows AS h
{% if full %}
    WHERE NOT h.lastrow_is_mark
{% endif %}
{% endif %}
    UNION ALL
    SELECT
        false AS lastrow_is_staged, '' AS lastrow_place, '' AS lastrow_run,
{% if full %}
        false AS lastrow_is_full,
{% endif %}
        h.update_version, coalesce(h.delete_flag, false) AS delete_flag,
        {{ table.stored | commas(row) }}
    FROM {{ table.history }} AS h
), lastrow_compared AS (
    -- Among a key's rows of one rank, the last staged row stands just before the history's newest.
    SELECT
        h.*,
{% if full %}
        f.last_full AS lastrow_last_full,
        row_number() OVER w = 1 AND NOT max(h.lastrow_is_staged) {{ whole_key }} AS lastrow_is_absent,
{% endif %}
        coalesce(max(h.update_version) {{ whole_key }}, 0) + row_number() OVER w AS lastrow_version,
        lead(h.lastrow_is_staged) OVER w IS NOT NULL{{ as_next(order) }} AND (
            lead(h.lastrow_is_staged) OVER w OR (NOT lead(h.delete_flag) OVER w
{%- for column in table.values %}

               {{ as_next([column]) }}
{%- endfor %})
        ) AS lastrow_is_known
    FROM lastrow_both AS h
{% if full %}
    JOIN (
        -- Joined on 1, since Hive refuses a cross join.
        SELECT max(CASE WHEN lastrow_is_mark THEN lastrow_run END) AS last_full, sign(count(*)) AS join_key FROM lastrow_rows
    ) AS f ON f.join_key = sign(length(h.lastrow_place) + 1)
    -- The last whole full import supersedes all before it.
    WHERE NOT h.lastrow_is_staged OR CASE WHEN h.lastrow_is_full THEN h.lastrow_run = f.last_full ELSE coalesce(h.lastrow_run > f.last_full, true) END
{% endif %}
    WINDOW w AS (
        PARTITION BY {{ table.key | commas(row) }}
        ORDER BY {% for column in order %}h.{{ column.name }} DESC NULLS LAST, {% endfor %}h.lastrow_is_staged DESC, h.lastrow_place, h.update_version DESC NULLS LAST
    )
)
SELECT
    h.lastrow_version AS update_version,
    NOT h.lastrow_is_staged AS delete_flag,
{% if import.existing %}
    {{ get_current_time() }} AS changed_at,
{% else %}
    coalesce({{ time_of(("CASE WHEN h.lastrow_is_staged THEN h.lastrow_run ELSE h.lastrow_last_full END" if full else "h.lastrow_run") | safe) }}, {{ get_current_time() }}) AS changed_at,
{% endif %}
    {{ table.stored | listed(row, indent=4) }}
FROM lastrow_compared AS h
WHERE (h.lastrow_is_staged AND NOT h.lastrow_is_known)
{%- if full %}

    OR (h.lastrow_is_absent AND h.lastrow_last_full IS NOT NULL AND NOT h.delete_flag)
{%- endif %}
{% endset %}
{% set create %}
CREATE TABLE IF NOT EXISTS {{ import.dimension }} (
{% for column in table.columns %}
    {{ column.in_versions if import.pattern == "type2" else column.shown }} {{ column.type }}{% if column.comment %} COMMENT {{ column.comment | literal }}{% endif %}{% if not loop.last or import.pattern == "type2" %},{% endif %}

{% endfor %}
{% if import.pattern == "type2" %}
    valid_from {{ target.time_type }},
    valid_to {{ target.time_type }},
    is_current {{ target.flag_type }}
{% endif %}
){{ table_options(created={"name": import.dimension, "role": "dimension"}) | on_next_line }};
{%- endset %}
{% set filled %}
(
    SELECT min(n.in_dimension) AS lowest FROM (
        SELECT 1 AS in_dimension FROM {{ import.dimension }} UNION ALL SELECT 0 AS in_dimension FROM {{ table.history }}
    ) AS n
) AS n
{%- endset %}
{% set is_foreign %}{{ import.dimension }} has rows that did not come from {{ table.history }}, and a load would overwrite them: rename it{% endset %}
{{ create_view(name=import.recon, comment=none, query=query) }}

{{ create }}
-- This fails if the table is not ours.
{{ assert_condition(condition="coalesce(n.lowest, 0) = 0" | safe, message=is_foreign | literal, rows=filled) }}
{% if change is defined %}

-- The dimension holds nothing that the history lacks.
DROP TABLE {{ import.dimension }};
{{ create }}
{% include "jobs/sqoop/hive/fill_dimension.sql" %}
{% endif %}
