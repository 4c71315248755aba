{% if change is not defined %}
{{ create_history(name=table.history) }}
{% endif %}
{{ assert_columns() }}
{% if target.indexes %}
{{ create_indexes() }}
{% endif %}
{% if not target.inline_comments %}
{% if table.recipe %}
COMMENT ON COLUMN {{ table.history }}.update_version IS {{ table.recipe | literal }};
{% endif %}
{% if table.has_comments %}
{{ set_comments(kind="TABLE" | safe, relation=table.history, name_attribute="name") }}
{% endif %}
{% endif %}
