{# These views are bound to the objects that they read. Renames come first, so that users' views follow them. #}
{% set before = change.before %}
{% for view in change.views if view.is_removed %}
{{ drop_view(view=view) }}
{% endfor %}
{% for view in change.views if view.is_moved and not view.is_removed %}
SELECT pg_temp.lastrow_move({{ format_name_arguments(name=view.old) }}, {{ format_name_arguments(name=view.new) }});
{% endfor %}
{% if before.key_index and not change.keeps_key_index %}
DROP INDEX IF EXISTS {{ before.history.schema }}.{{ before.key_index.name }};
{% endif %}
{% if before.shape == "version_join" and table.shape != "version_join" %}
DROP INDEX IF EXISTS {{ before.history.schema }}.{{ before.version_index }};
{% endif %}
{% if target.indexes and change.changes_order_columns %}
DROP INDEX IF EXISTS {{ before.history.schema }}.{{ before.range_index }};
{% endif %}
{% for move in change.moves %}
SELECT pg_temp.lastrow_move({{ format_name_arguments(name=move.old) }}, {{ format_name_arguments(name=move.new) }});
{% endfor %}
{% set history = before.history if change.is_copied else table.history %}
{% set renames | trim %}
{% for view in change.views if not view.is_removed %}
{% for rename in view.renames %}
ALTER TABLE IF EXISTS {{ view.new }} RENAME COLUMN {{ rename.old }} TO {{ rename.new }};
{% endfor %}
{% endfor %}
{% endset %}
{% if renames %}
{{ run_once(change=change, table=before, relation=history, statements=renames) }}
{% endif %}
{% for view in change.views if not view.is_removed %}
{% if view.is_reshaped %}
SELECT pg_temp.lastrow_set_aside({{ format_name_arguments(name=view.new) }});
{% elif not view.is_function %}
SELECT pg_temp.lastrow_keep_options({{ format_name_arguments(name=view.new) }});
{% endif %}
{% endfor %}
{% if change.retyped or change.is_copied %}
SELECT pg_temp.lastrow_set_aside({{ format_name_arguments(name=history) }});
{% endif %}
{% if change.drops_current %}
DROP TRIGGER IF EXISTS lastrow_take_turn ON {{ table.history }};
DROP TRIGGER IF EXISTS lastrow_keep_current ON {{ table.history }};
DROP FUNCTION IF EXISTS {{ before.keep_current }}();
DROP PROCEDURE IF EXISTS {{ before.rebuild }}();
-- It held copies of rows that the history table has.
DROP TABLE IF EXISTS {{ before.current }};
{% endif %}
