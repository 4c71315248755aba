{% set definition %} (
    project {{ target.text_type }},
    migration {{ target.version_type }},
    step {{ target.text_type }},
    row_count {{ target.version_type }}
){{ storage_clause(created={"name": metadata.migrations, "role": "metadata"}, storage=metadata.storage, key=[]) | on_next_line }}{% endset %}
{{ create_if_missing(kind="TABLE" | safe, name=metadata.migrations, definition=definition) }}
