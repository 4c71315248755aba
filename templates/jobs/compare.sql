{% macro row_checksum(names) %}
{% set text %}

{% for fields in job.fields | batch(50) %}
    {%+ if not loop.first %}|| {% endif %}(
{% for field in fields %}
{% set value %}h.{{ field.column[names] }}{% endset %}
        {%+ if not loop.first %}|| {% endif %}{{ encode_value(field=field, value=value) }} || '|'
{% endfor %}
    )
{% endfor %}
{% endset %}
CAST({{ compute_checksum(text=text) }} AS decimal(38, 0))
{%- endmacro %}
{% set staged = row_checksum("name") | indent(8) %}
{% set has_aliases = table.columns | listed(row, "shown") != table.columns | listed(row) %}
-- Both sides are summed here, so that no difference comes from how two engines print a value.
SELECT
    'lastrow',
    CASE WHEN s.lines_read <> r.lines_sent THEN 'unread' WHEN s.unfit IS NOT NULL THEN 'unfit' ELSE 'compared' END,
    s.live_rows,
    coalesce(s.checksum, 0),
    v.live_rows,
    coalesce(v.checksum, 0),
    coalesce(s.unfit, '-')
FROM {{ job.run }} AS r
CROSS JOIN (
    SELECT
        count(*) AS lines_read,
        max(h.lastrow_unfit) AS unfit,
        count(CASE WHEN {{ is_live() }} THEN 1 END) AS live_rows,
        sum(CASE WHEN {{ is_live() }} THEN {{ staged }} END) AS checksum
    FROM {{ job.rows }} AS h
) AS s
CROSS JOIN (
    SELECT
        count(*) AS live_rows,
        sum({{ row_checksum("shown") | indent(8) if has_aliases else staged }}) AS checksum
    FROM {{ table.latest }} AS h
) AS v;
