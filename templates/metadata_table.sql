{% set definition %} (
    schemaname {{ target.text_type }},
    tablename {{ target.text_type }},
    {{ metadata.key_column }} {{ target.text_type }}
){{ storage_clause(created={"name": metadata.table, "role": "metadata"}, storage=metadata.storage, key=[]) | on_next_line }}{% endset %}
{{ create_if_missing(kind="TABLE" | safe, name=metadata.table, definition=definition) }}
