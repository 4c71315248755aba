{% if change.under_old_key %}
{% set marker = is_key_change_marker(step=step) %}
-- Under the new key, old rows would come back to life. These rows keep the same ones live as before.
-- They are appended only while the table has as many rows as when this migration first reached it.
INSERT INTO {{ metadata.migrations }}
SELECT {{ step.project | literal }}, {{ step.number }}, {{ table.history | sql | literal }}, sum(m.is_row)
FROM (
    SELECT 1 AS is_row, 0 AS is_mark FROM {{ table.history }}
    UNION ALL
    SELECT 0 AS is_row, 1 AS is_mark FROM {{ metadata.migrations }} WHERE {{ marker }}
) AS m
GROUP BY m.is_row * 0
HAVING sum(m.is_mark) = 0;
{% set with_version = not target.has_defaults %}
INSERT INTO {{ table.history }} ({{ "update_version, " | safe if with_version }}delete_flag, changed_at, {{ table.stored | commas }})
{{ select_key_corrections(old=change.under_old_key, with_version=with_version, marker=marker) }};
{% endif %}
