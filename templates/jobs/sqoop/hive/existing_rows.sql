{# lastrow_parsed: the lines of a plain Sqoop job, read as Java prints each type. #}
{% set layouts = import.existing.layouts %}
{# A line break in the first or last field of a record leaves a line that has every field. #}
{% set is_text = namespace(first=false, last=false) %}
{% for slot in import.slots if slot.stored == "text" %}
{% for index in slot.places %}
{% set is_text.first = is_text.first or index == 0 %}
{% set is_text.last = is_text.last or index == layouts[loop.index0].fields | length - 1 %}
{% endfor %}
{% endfor %}
{# Hive 4 vectorizes lead() and lag(), and then fails on the arrays beside them. #}
{% macro size_at(offset) %}max(l.lastrow_size) OVER (
            PARTITION BY l.lastrow_file ORDER BY l.lastrow_position ROWS BETWEEN {{ offset | safe }} AND {{ offset | safe }}
        ){% endmacro %}
WITH lastrow_split AS (
    SELECT
        substring_index(INPUT__FILE__NAME, '/', -1) AS lastrow_file,
        BLOCK__OFFSET__INSIDE__FILE AS lastrow_position,
        l.line AS lastrow_line,
        size(split(coalesce(l.line, '\\N'), {{ import.existing.delimiter_pattern | literal }})) AS lastrow_size
    FROM {{ import.files }} AS l
), lastrow_laid_out AS (
    SELECT
        l.*,
{# Hive 2 fails on an array that passes through a window, so the line is split again here. #}
        split(coalesce(l.lastrow_line, '\\N'), {{ import.existing.delimiter_pattern | literal }}) AS lastrow_fields,
{% if is_text.first %}
        {{ size_at("1 PRECEDING") }} AS lastrow_previous_size,
{% endif %}
{% if is_text.last %}
        {{ size_at("1 FOLLOWING") }} AS lastrow_next_size,
        {{ size_at("2 FOLLOWING") }} AS lastrow_second_size,
{% endif %}
        CASE
{% for layout in layouts | reverse %}
            WHEN l.lastrow_size = {{ layout.fields | length }}{% if layout.from is defined %} AND l.lastrow_file >= {{ layout.from | literal }}{% endif %} THEN {{ loop.revindex }}
{% endfor %}
        END AS lastrow_layout
    FROM lastrow_split AS l
), lastrow_texts AS (
    SELECT
        l.lastrow_file, l.lastrow_position, l.lastrow_line,
        CASE
            WHEN l.lastrow_layout IS NULL THEN 'the number of fields is not that of the table'
{% if is_text.first %}
            WHEN l.lastrow_previous_size = 1 AND l.lastrow_size > 1
            THEN 'the first field may have started on the previous line'
{% endif %}
{% if is_text.last %}
            -- The next line is a fragment, and the line after it does not complete it.
            WHEN l.lastrow_next_size NOT IN ({% for layout in layouts %}{{ layout.fields | length }}{% if not loop.last %}, {% endif %}{% endfor %})
                AND l.lastrow_next_size < l.lastrow_size
                AND (l.lastrow_next_size = 1 OR l.lastrow_next_size + coalesce(l.lastrow_second_size, 0) - 1 <> l.lastrow_size)
            THEN 'the last field may continue on the next line'
{% endif %}
        END AS lastrow_fault
{%- for slot in import.slots %},
        {%+ if slot.places | reject("none") | list %}
nullif(CASE l.lastrow_layout{% for place in slot.places %}{% if place is not none %} WHEN {{ loop.index }} THEN l.lastrow_fields[{{ place }}]{% endif %}{% endfor %} END, {{ import.existing.null_marker | literal }})
{%- else %}CAST(NULL AS string){% endif %} AS {{ slot.column.name }}
{%- endfor %}

    FROM lastrow_laid_out AS l
), lastrow_values AS (
    SELECT
        l.lastrow_file, l.lastrow_line, l.lastrow_fault,
        {%+ include "jobs/sqoop/hive/place.sql" %}
{% for slot in import.slots %},
{% set value %}l.{{ slot.column.name }}{% endset %}
{% set type = slot.column.type %}
{% if type != target.text_type %}
        {{ value }} AS lastrow_text_{{ loop.index }},
{% endif %}
        {%+ if slot.stored == "binary" %}unhex(replace({{ value }}, ' ', ''))
{%- elif slot.stored == "boolean" %}CASE WHEN {{ value }} IN ('false', '0') THEN false WHEN {{ value }} RLIKE '^(true|-?[0-9]+)$' THEN true END
{%- elif slot.stored in ["int8", "int16", "int32", "int64"] %}CAST(CASE {{ value }} WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE regexp_replace({{ value }}, '-01-01$', '') END AS {{ type }})
{%- elif slot.stored == "date" %}CAST(substr({{ value }}, 1, 10) AS {{ type }})
{%- elif slot.stored == "timestamp" %}CASE WHEN {{ value }} RLIKE ' [+-]..:..$' THEN to_utc_timestamp(CAST(substring_index({{ value }}, ' ', 2) AS {{ type }}), concat('GMT', substr({{ value }}, -6))) ELSE CAST({{ value }} AS {{ type }}) END
{%- elif type == target.text_type %}{{ value }}
{%- else %}CAST({{ value }} AS {{ type }})
{%- endif %} AS {{ slot.column.name }}
{%- endfor %}

    FROM lastrow_texts AS l
), lastrow_parsed AS (
    SELECT
        h.*,
        CASE
            WHEN h.lastrow_fault IS NOT NULL THEN h.lastrow_fault
{% for slot in import.slots %}
{% set value %}h.{{ slot.column.name }}{% endset %}
{% set text %}h.lastrow_text_{{ loop.index }}{% endset %}
{% set name = slot.column.shown | literal %}
{% set fraction = "'[.]([0-9]*[1-9])0*$', 1" | safe %}
{% if slot.column.type != target.text_type %}
{# Hive's casts do not fail: they return NULL, round or overflow. #}
            WHEN {{ text }} <> '' AND ({{ value }} IS NULL
{%- if slot.stored in ["int8", "int16", "int32", "int64"] %} OR {{ text }} RLIKE '[.][0-9]*[1-9]'
{%- elif slot.stored == "decimal" %} OR CASE
                WHEN {{ text }} RLIKE '[eE]' THEN CAST({{ text }} AS double) <> CAST({{ value }} AS double)
                ELSE regexp_extract({{ text }}, {{ fraction }})
                    <> regexp_extract(CAST({{ value }} AS string), {{ fraction }})
            END
{%- elif slot.stored == "date" %} OR CAST({{ value }} AS string) <> substr({{ text }}, 1, 10)
{%- elif slot.stored == "timestamp" %}

                OR instr(CAST(CAST(substr({{ text }}, 1, 19) AS timestamp) AS string), substr({{ text }}, 1, 19)) <> 1
{%- elif slot.stored == "text" %} OR rtrim(CAST({{ value }} AS string)) <> rtrim({{ text }})
{%- endif %})
            THEN concat({{ name }}, ' does not fit its type')
{% endif %}
{% if slot.column.is_key %}
            WHEN {{ value }} IS NULL THEN concat({{ name }}, ' is missing')
{% endif %}
{% endfor %}
        END AS lastrow_reason
    FROM lastrow_values AS h
)
