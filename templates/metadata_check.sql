-- Stop if a history table was loaded under another key. Its deleted rows would reappear in the new views.
{% set rows %}{{ metadata.table }}
WHERE {{ has_different_key(tables=tables) }}{% endset %}
{% set message %}min(schemaname || '.' || tablename) || {{ get_key_mismatch_message() }}{% endset %}
{{ assert_condition(condition="count(*) = 0" | safe, rows=rows, message=message) }}
