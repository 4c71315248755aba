{# lastrow_rows: the decoded lines of lastrow's imports. A file's name starts with the time of its run. `-full-`
   follows for a part of a full import, and `-full` alone marks a full import as complete. #}
WITH lastrow_lines AS (
    SELECT
        substring_index(INPUT__FILE__NAME, '/', -1) AS lastrow_file,
        BLOCK__OFFSET__INSIDE__FILE AS lastrow_position,
        l.*
    FROM {{ import.files }} AS l
), lastrow_rows AS (
    SELECT
        {%+ include "jobs/sqoop/hive/place.sql" %},
        regexp_extract(l.lastrow_file, '^[0-9-]{10}T[0-9.]{15}', 0) AS lastrow_run,
{% if import.has_full_imports %}
        l.lastrow_file LIKE '%-full%' AS lastrow_is_full,
        l.lastrow_file LIKE '%-full' AS lastrow_is_mark,
        concat_ws('\t'{% for column in table.stored %}, coalesce(l.{{ column.name }}, '\\N'){% endfor %}) AS lastrow_text,
{% endif %}
{% for slot in import.slots %}
{% set value %}l.{{ slot.column.name }}{% endset %}
{% set text %}{% if slot.stored == "text" %}{% include "jobs/parts/unescape_text.sql" %}{% else %}{{ value }}{% endif %}{% endset %}
        {%+ if slot.stored == "binary" %}unhex({{ value }})
{%- elif slot.stored == "boolean" %}{{ value }} <> '0'
{%- elif slot.column.type == target.text_type %}{{ text | trim }}
{%- else %}CAST({{ text | trim }} AS {{ slot.column.type }})
{%- endif %} AS {{ slot.column.name }}{% if not loop.last %},{% endif %}

{% endfor %}
    FROM lastrow_lines AS l
)
