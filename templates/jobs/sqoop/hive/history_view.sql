{# The files as a history table. The version is text that sorts by file and then by line. #}
{% macro time_of(run) %}{% include "jobs/sqoop/hive/run_time.sql" %}{% endmacro %}
{% set query %}
{% if import.existing %}
{% include "jobs/sqoop/hive/existing_rows.sql" %}

SELECT
    h.lastrow_place AS update_version,
    false AS delete_flag,
    CAST(NULL AS {{ target.time_type }}) AS changed_at,
    {{ table.stored | listed(row, indent=4) }}
FROM lastrow_parsed AS h
WHERE h.lastrow_reason IS NULL
{%- elif not import.has_full_imports %}
{% include "jobs/sqoop/hive/own_rows.sql" %}

SELECT
    h.lastrow_place AS update_version,
    false AS delete_flag,
    {{ time_of("h.lastrow_run" | safe) }} AS changed_at,
    {{ table.stored | listed(row, indent=4) }}
FROM lastrow_rows AS h
{%- else %}
{% include "jobs/sqoop/hive/own_rows.sql" %}
, lastrow_runs AS (
    SELECT
        r.*,
        min(CASE WHEN r.is_whole THEN r.lastrow_run END) OVER (
            ORDER BY r.lastrow_run DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS next_full
    FROM (SELECT lastrow_run, max(lastrow_is_mark) AS is_whole FROM lastrow_rows GROUP BY lastrow_run) AS r
), lastrow_seen AS (
    -- A full import that was cut short is passed over.
    SELECT
        h.*,
{% if not table.key %}
        row_number() OVER (PARTITION BY h.lastrow_run, h.lastrow_text ORDER BY h.lastrow_place) AS lastrow_copy,
{% endif %}
        r.next_full AS lastrow_next_full
    FROM lastrow_rows AS h
    JOIN lastrow_runs AS r ON r.lastrow_run = h.lastrow_run
    WHERE NOT h.lastrow_is_mark AND (r.is_whole OR NOT h.lastrow_is_full)
), lastrow_compared AS (
    SELECT
        h.*,
        lag(h.lastrow_text) OVER w AS lastrow_last_text,
        lag(h.lastrow_next_full) OVER w AS lastrow_last_due,
        lead(h.lastrow_run) OVER w AS lastrow_next_run
    FROM lastrow_seen AS h
    WINDOW w AS (PARTITION BY {% if table.key %}{{ table.key | commas(row) }}{% else %}h.lastrow_text, h.lastrow_copy{% endif %} ORDER BY h.lastrow_place)
)
SELECT
    CASE WHEN e.deletes THEN h.lastrow_next_full ELSE h.lastrow_place END AS update_version,
    e.deletes AS delete_flag,
    {{ time_of("CASE WHEN e.deletes THEN h.lastrow_next_full ELSE h.lastrow_run END" | safe) }} AS changed_at,
    {{ table.stored | listed(row, indent=4) }}
FROM lastrow_compared AS h
LATERAL VIEW explode(array(false, true)) e AS deletes
WHERE CASE
    -- The next full import lacks the row.
    WHEN e.deletes THEN h.lastrow_next_full IS NOT NULL AND coalesce(h.lastrow_next_run > h.lastrow_next_full, true)
    -- The row is new, has changed, or has come back.
    ELSE coalesce(h.lastrow_last_text <> h.lastrow_text, true) OR coalesce(h.lastrow_last_due < h.lastrow_run, false)
END
{%- endif %}
{% endset %}
{% if change is defined %}
{% for view in change.views if view.is_removed or view.is_moved %}
{{ drop_view(view=view) }}
{% endfor %}
{% endif %}
{{ create_view(name=table.history, comment=table.comment, query=query) }}
