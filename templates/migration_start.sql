{% set previous = step.previous %}
{% set test %}
coalesce(sum(CASE WHEN migration > {{ step.number }} OR (migration = {{ step.number }} AND row_count IS NULL AND step <> {{ step.id | literal }}) THEN 1 ELSE 0 END), 0) = 0
{%- if previous %}

    AND sum(CASE WHEN step = {{ previous.id | literal }} THEN 1 ELSE 0 END) > 0
{%- endif %}
{% endset %}
{% set rows %}{{ metadata.migrations }} WHERE project = {{ step.project | literal }}{% endset %}
{% set message %}
migration {{ step.number }} is out of order: apply the migrations by number, each {% if previous %}after the one before it and {% endif %}before any later one; {{ metadata.migrations }} lists those that have run
{%- endset %}
{% if previous %}
-- It follows migration {{ previous.number }}. If this warehouse was built from schema/ as of that one, say so first:
--   INSERT INTO {{ metadata.migrations }} VALUES ({{ step.project | literal }}, {{ previous.number }}, {{ previous.id | literal }}, NULL);
{% endif %}
{{ assert_condition(condition=test, rows=rows, message=message | literal) }}
{% if target.one_transaction and not is_repeatable %}
{% set message %}migration {{ step.number }} has been applied already{% endset %}
{% set rows %}{{ rows }} AND step = {{ step.id | literal }}{% endset %}
{{ assert_condition(condition="count(*) = 0" | safe, rows=rows, message=message | literal) }}
{% endif %}
{% if alters %}

{{ create_migration_helpers(recreates_views=reshapes, moves_objects=moves) }}
{% endif %}
{% if target.one_transaction %}

BEGIN;
{% endif %}
