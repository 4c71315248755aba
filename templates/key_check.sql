{# Runs before the migration changes any table, so it reads the history table with its old columns. #}
{% set converted = "lastrow_converted_rows" | safe %}
{% set old = change.under_old_key | with_history(converted) %}
{% set corrected_rows %}
SELECT * FROM {{ converted }}
UNION ALL
{{ select_key_corrections(table=table | with_history(converted), old=old, with_version=true) }}{% endset %}
{% macro list_boundaries(periods, start_sign, end_sign) %}
SELECT p.*, p.lastrow_from AS lastrow_at, {{ start_sign | safe }}p.lastrow_weight AS lastrow_change, false AS delete_flag
FROM {{ periods | safe }} AS p
UNION ALL
SELECT p.*, p.lastrow_to AS lastrow_at, {{ end_sign | safe }}p.lastrow_weight AS lastrow_change, false AS delete_flag
FROM {{ periods | safe }} AS p WHERE p.lastrow_to IS NOT NULL
{%- endmacro %}
{% set differences %}
SELECT 1 AS is_difference, 0 AS is_applied
FROM (
    {{ list_boundaries("lastrow_old_periods", "", "-") | indent(4) }}
    UNION ALL
    {{ list_boundaries("lastrow_new_periods", "-", "") | indent(4) }}
) AS h
WHERE {{ is_live(row=row) }}
GROUP BY
    h.lastrow_at,
    {{ table.columns | compared(row, indent=4) }}
HAVING sum(h.lastrow_change) <> 0
UNION ALL
SELECT 0 AS is_difference, 1 AS is_applied FROM {{ metadata.migrations }}
WHERE {{ is_key_change_marker(step=step) }}{% endset %}
{% set steps = [
    (converted, select_converted_rows(change=change, rows=change.before.history)),
    ("lastrow_corrected_rows", corrected_rows),
    ("lastrow_old_periods", select_validity_periods(table=old, columns=table.columns)),
    ("lastrow_new_periods", select_validity_periods(table=table | with_history("lastrow_corrected_rows" | safe), columns=table.columns)),
    ("lastrow_differences", differences),
] %}
{% set statements %}
{% if change.newly_identifying %}
{% set null_key_rows %}{{ get_converted_subquery(change=change, rows=change.before.history) }} AS h
WHERE NOT coalesce(h.delete_flag, false) AND (
{%- for column in change.newly_identifying %}{% if not loop.first %} OR {% endif %}h.{{ column.name }} IS NULL{% endfor %}){% endset %}
{% set message %}{{ change.before.history }} has rows with no value in its new key, which would count as one row: fill them in, or revert this migration and set new_history{% endset %}
{{ assert_condition(condition="count(*) = 0" | safe, rows=null_key_rows, message=message | literal) }}
{% endif %}
{% set message %}the new key of {{ change.before.history }} would change as-of results, because rows shared or reused a value of it: revert this migration and set new_history{% endset %}
{{ assert_in_steps(steps=steps, condition="count(*) = 0 OR max(r.is_applied) = 1" | safe, rows="lastrow_differences AS r" | safe, message=message | literal) }}
{% endset %}
{% set heading %}Check that each row of {{ change.before.history }} becomes live and stops being live at the same times under the new key as under the old one.{% endset %}
{{ heading | comment }}
{% if target.transactions and (change.is_moved or not change.is_repeatable) %}
{{ run_once(change=change, table=change.before, relation=change.before.history, statements=statements | trim) }}
{% else %}
{{ statements | trim }}
{% endif %}
