{% set found %}migration = {{ step.number }} AND row_count IS NULL{% endset %}
{{ record_migration(step=step, unless=found) }}
{% if target.one_transaction %}

COMMIT;
{% endif %}
