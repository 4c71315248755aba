{# Appends the latest line of each key, if the history lacks the key or stores different values for it. #}
{% set order = table.order | select("in", table.columns) | list %}
{% set key = table.key | compared(row) | one_line %}
{% set collation %}{% block collation %}{% endblock %}{% endset %}
{% set by_order %}{% for column in order %}{% set value %}h.{{ column.name }}{% endset %}{{ order_nulls_lowest(value=value, descending=true) }}, {% endfor %}{% endset %}
{% set row_rank %}row_number() {{ partition_by_key(order=order_newest_first()) }} AS lastrow_rank{% endset %}
{% set sets_audit_columns = not target.has_defaults %}
{% set temporary_table %}{% block temporary_table %}{% endblock %}{% endset %}
{% set ranked_lines %}
WITH {% block lines %}lastrow_lines AS (
    SELECT
        h.*,
        {{ get_file_sort_key(path="h.lastrow_file" | safe) | indent(8) }} AS lastrow_file_order
    FROM {{ feed.parsed }} AS h
){% endblock %}

SELECT
    h.lastrow_file,
    h.lastrow_file_order,
    h.lastrow_reason,
    {{ get_feed_row_key(feed=feed) | indent(4) }} AS lastrow_key,
{% if feed.stages.detects_conflicts %}
{% set same_file %}{{ key }}, {% for column in order %}h.{{ column.name }}, {% endfor %}h.lastrow_file, h.lastrow_reason{% endset %}
    -- The order of a file's lines is unknown, so a key has no last line if its lines differ.
    count(*) OVER (PARTITION BY {{ same_file }})
        - count(*) OVER (PARTITION BY {{ same_file }}, {{ table.non_key | compared(row) | one_line }}) AS lastrow_conflicts,
{% endif %}
    row_number() OVER (
        PARTITION BY {{ key }}, h.lastrow_reason
        ORDER BY {{ by_order }}h.lastrow_file_order DESC, h.lastrow_file{{ collation }} DESC{% if feed.has_line_order %}, h.lastrow_position DESC{% endif %}

    ) AS lastrow_rank,
    {{ table.columns | listed(row, indent=4) }}
FROM lastrow_lines AS h
{%- endset %}
{% set batch %}{% if temporary_table %}{{ temporary_table }}{% else %}(
    {{ ranked_lines | indent(4) }}
){% endif %}{% endset %}
{% set is_newest %}f.lastrow_rank = 1 AND f.lastrow_reason IS NULL{% if feed.stages.detects_conflicts %} AND f.lastrow_conflicts = 0{% endif %}{% endset %}
{% set loaded_keys %}
(
    SELECT row_key, max(file_order{{ collation }}) AS file_order FROM {{ feed.keys }} GROUP BY row_key
) AS lastrow_keys ON lastrow_keys.row_key = f.lastrow_key
{%- endset %}
{{ ("Appends the new and changed rows of " ~ table.source ~ ".") | comment }}
{% block before %}
{% if refresh_table(name=feed.lines) %}
{{ refresh_table(name=feed.lines) }}
{% endif %}
{% endblock %}
{% if temporary_table %}

-- Reads the files once. lastrow_rank is 1 for the newest line of each key.
DROP TABLE IF EXISTS {{ temporary_table }};
CREATE TEMPORARY TABLE lastrow_batch {% block storage %}{% endblock %}AS
{{ ranked_lines }};
{% endif %}
{% if reports_skipped_rows is defined %}

SELECT 'lastrow', count(*)
FROM {{ batch }} AS f
JOIN {{ loaded_keys }}
WHERE {{ is_newest }} AND f.lastrow_file_order < lastrow_keys.file_order;
{% endif %}
{% if target.transactions and temporary_table %}

DELETE FROM {{ feed.keys }} AS lastrow_keys
USING {{ batch }} AS f
WHERE {{ is_newest }}
    AND lastrow_keys.row_key = f.lastrow_key AND lastrow_keys.file_order < f.lastrow_file_order;
{% endif %}

-- Records the file of each key first, so that an interrupted load can be repeated.
INSERT INTO {{ feed.keys }}
SELECT f.lastrow_key, f.lastrow_file_order
FROM {{ batch }} AS f
LEFT JOIN {{ loaded_keys }}
WHERE {{ is_newest }}
    AND (lastrow_keys.file_order IS NULL OR f.lastrow_file_order > lastrow_keys.file_order);

INSERT INTO {{ table.history }} (
{% if sets_audit_columns %}
    update_version,
    delete_flag,
    changed_at,
{% endif %}
    {{ table.columns | commas }}
)
SELECT
{% if sets_audit_columns %}
    coalesce(lastrow_last.highest, 0) + row_number() OVER (ORDER BY {{ table.key | commas("f" | safe) }}),
    false,
    {{ get_current_time() }},
{% endif %}
    {{ table.columns | listed("f" | safe, indent=4) }}
FROM {{ batch }} AS f
LEFT JOIN {{ loaded_keys }}
LEFT JOIN {{ append_columns(rows=prepare_history_rows(with_time=none), columns=row_rank) }} AS h ON {{ has_same_key(other="f" | safe) }} AND h.lastrow_rank = 1
{% if sets_audit_columns %}
LEFT JOIN (
    -- Joined on 1, since Hive refuses a cross join.
    SELECT max(update_version) AS highest, sign(count(*)) AS join_key FROM {{ table.history }}
) AS lastrow_last ON lastrow_last.join_key = sign(f.lastrow_rank)
{% endif %}
WHERE {{ is_newest }}
-- A line does not replace a row that came from a later file.
AND (h.lastrow_rank IS NULL OR lastrow_keys.file_order IS NULL OR f.lastrow_file_order >= lastrow_keys.file_order)
AND (
    h.lastrow_rank IS NULL
    OR h.delete_flag
{% for column in table.non_key %}
{% set old %}h.{{ column.name }}{% endset %}
{% set new %}f.{{ column.name }}{% endset %}
    OR {{ is_distinct(left=new, right=old) }}
{% endfor %}
){% if order %} AND CASE
    -- A line that is older than its key's latest row would change nothing.
{% for column in order %}
    WHEN f.{{ column.name }} > h.{{ column.name }} OR (f.{{ column.name }} IS NOT NULL AND h.{{ column.name }} IS NULL) THEN true
    WHEN f.{{ column.name }} < h.{{ column.name }} OR (f.{{ column.name }} IS NULL AND h.{{ column.name }} IS NOT NULL) THEN false
{% endfor %}
    ELSE true
END{% endif %};
{% block commit %}{% endblock %}

{% set rejected_files %}
(
    SELECT lastrow_file AS file_name, min(lastrow_reason) AS reason
    FROM {{ temporary_table or feed.parsed }}
    GROUP BY lastrow_file
    HAVING count(lastrow_reason) = count(*)
) AS r
{%- endset %}
{% set summary %}every line of a file was rejected (see {{ feed.rejects }}){% endset %}
{% set message %}{% block message %}{{ summary | literal }}{% endblock %}{% endset %}
-- The valid rows are stored by now.
{{ assert_condition(condition="count(*) = 0" | safe, message=message, rows=rejected_files) }}
{% if feed.stages.detects_conflicts %}
{% set conflicts %}{{ batch }} AS f{% endset %}
{% set test %}count(CASE WHEN f.lastrow_rank = 1 AND f.lastrow_reason IS NULL AND f.lastrow_conflicts > 0 THEN 1 END) = 0{% endset %}
{% set message = table.source ~ ": a key was not loaded, because it has different lines in one file and this engine cannot tell which is last. Set order_by." %}

{{ assert_condition(condition=test, message=message | literal, rows=conflicts) }}
{% endif %}
{% if temporary_table %}

DROP TABLE {{ temporary_table }};
{% endif %}
{% block after %}{% endblock %}
