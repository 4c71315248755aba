{% set definition %} (
    process_id {{ target.text_type }}{% if target.has_defaults %} NOT NULL{% endif %},
    process_name {{ target.text_type }}{% if target.has_defaults %} NOT NULL{% endif %},
    status {{ target.text_type }}{% if target.has_defaults %} NOT NULL CHECK (status IN ('running', 'success', 'error')){% endif %},
    logged_at {{ target.time_type }}{% if target.has_defaults %} NOT NULL DEFAULT {{ get_statement_time() }}{% endif %}

){{ storage_clause(created={"name": source, "role": "metadata"}, storage=metadata.storage, key=none) | on_next_line }}{% endset %}
-- A run appends one row when it starts and one when it ends.
{{ create_if_missing(kind="TABLE" | safe, name=source, definition=definition) }}

{% set query | trim %}
{% include "process_runs.sql" %}
{% endset %}
{{ create_view(name=runs, comment=none, query=query) }}
