{% set checked = job.fields | selectattr("is_sized") | list if not job.lenient_casts else job.fields %}
-- The staged lines, in the types of the history table.
CREATE {% if target.transactions %}TEMPORARY {% endif %}VIEW {{ job.rows }} AS
SELECT
    l.kind AS lastrow_kind,
    l.kind = 'D' AS delete_flag,
    CASE
        WHEN l.kind IS NULL THEN '-'
{% for field in checked if field.is_sized or field.column.type != target.text_type %}
        WHEN {% if field.is_sized %}CAST({{ cast_staged_field(field=field) }} AS {{ target.text_type }}) <> {{ get_staged_text(field=field) }}{% else %}l.f{{ field.number }} IS NOT NULL AND {{ cast_staged_field(field=field) }} IS NULL{% endif %} THEN {{ field.column.name | literal }}
{% endfor %}
    END AS lastrow_unfit,
{% if job.mode == "cdc" %}
    CAST(l.f{{ job.fields | length + 1 }} AS {{ job.position.type }}) AS {{ job.position.name }},
    l.f{{ job.fields | length + 2 }} AS lastrow_time,
{% endif %}
{% for field in job.fields %}
    {{ cast_staged_field(field=field) }} AS {{ field.column.name }}{% if not loop.last %},{% endif %}

{% endfor %}
FROM {{ job.lines }} AS l;
