{# Sqoop substitutes its bounds for $CONDITIONS, so it requires both columns under these names. A dropped column
   keeps its ordinal, and a new column is appended. #}
{% set nothing = "CAST(NULL AS char(1))" | safe %}
{% set split = job.fields[reading.split] if reading.split is not none else none %}
SELECT * FROM (
    SELECT
{% if not job.by %}
        {{ nothing }} AS lastrow_check,
{% elif job.by.counter == "rowversion" %}
        CAST({{ job.by.column }} AS bigint) AS lastrow_check,
{% elif job.by.counter != "id" %}
        {{ get_check_time() | indent(8) }} AS lastrow_check,
{% elif job.by.can_be_null %}
        COALESCE({{ job.by.column }}, (SELECT MAX({{ job.by.column }}) FROM {{ job.source_table }})) AS lastrow_check,
{% else %}
        {{ job.by.column }} AS lastrow_check,
{% endif %}
        {%+ if not split %}{{ nothing }}{% elif split.can_be_null %}COALESCE({{ split.source }}, 0){% else %}{{ split.source }}{% endif %} AS lastrow_split
{%- for at in reading.fields %},
        {{ nothing if at is none else format_sqoop_field(field=job.fields[at]) | indent(8) }} AS f{{ loop.index }}
{%- endfor %}

    FROM {{ job.source_table }}
{% if job.by and job.by.counter == "rowversion" %}
    WHERE {{ job.by.column }} < MIN_ACTIVE_ROWVERSION() OR {{ job.by.column }} IS NULL
{% endif %}
) AS lastrow_rows
WHERE $CONDITIONS
{% if job.guards %}
    -- A column whose type has changed could be rounded or misread. Its row makes this subquery an error.
    AND 'unchanged' = (
        SELECT 'unchanged' UNION ALL
        {{ select_retyped_columns() | indent(8) }}
    )
{% endif %}
