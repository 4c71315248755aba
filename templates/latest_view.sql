{% set query | trim %}
{% if table.keeps_current %}
SELECT
    {{ table.columns | listed(row, "shown", indent=4) }}
FROM (SELECT * FROM {{ table.current }}) AS h
WHERE {{ is_live() }}
{% else %}
{{ select_live_rows(until=none) }}
{% endif %}
{% endset %}
{{ create_view(name=table.latest, comment=table.comment, query=query) }}
{% if table.has_comments and not target.inline_comments %}
{{ set_comments(kind="VIEW" | safe, relation=table.latest, name_attribute="shown") }}
{% endif %}
