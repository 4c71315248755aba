{% if job.mode == "cdc" %}
{% include "extract_captured.sql" %}
{% else %}
SELECT {{ format_line(only_key=false) }}
FROM {{ job.source_table }}
WHERE {{ is_recent() }}
{{ end_extract() }}
{% endif %}
