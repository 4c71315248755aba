{# A view cannot be replaced with different columns. Its DROP fails if a user's view depends on it. #}
CREATE TEMPORARY TABLE lastrow_saved_privileges (statements text) ON COMMIT DROP;
{# The views that this migration adds exist only if it has run before. #}
{% for view in change.added_views %}
SELECT {{ get_helper_schema() }}.lastrow_save_privileges({{ format_name_arguments(name=view.old) }}, {{ view.old | sql | literal }});
{{ drop_view(view=view) }}
{% endfor %}
{% for view in change.views if view.is_removed or view.is_moved or view.is_reshaped or view.is_function %}
{% if not view.is_removed %}
SELECT {{ get_helper_schema() }}.lastrow_save_privileges({{ format_name_arguments(name=view.old) }}, {{ view.new | sql | literal }});
{% endif %}
{{ drop_view(view=view) }}
{% endfor %}
{% if change.is_copied %}
{% set rows %}pg_namespace n
JOIN pg_class c ON c.relnamespace = n.oid
JOIN pg_depend d ON d.refobjid = c.oid
JOIN pg_rewrite r ON r.oid = d.objid
JOIN pg_class v ON v.oid = r.ev_class
WHERE n.nspname = {{ change.before.history.schema | literal }} AND c.relname = {{ change.before.history.name | literal }}{% endset %}
{{ assert_condition(condition="count(*) = 0" | safe, rows=rows, message="'cannot keep the view ' || min(CAST(v.relname AS text)) || ', which would go on reading the old table'" | safe) }}
{% endif %}
