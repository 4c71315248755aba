{% for action in change.history_actions %}
{% if action == "copy" %}
{% set sql = copy_history(change=change) %}
{% elif action == "alter" %}
{% set sql = alter_history(change=change) %}
{% elif action == "update_comments" %}
{% set sql = update_comments(change=change, relation=table.history, name_attribute="name", all=target.inline_comments) %}
{% elif action == "delete_metadata_row" %}
{% set sql = delete_metadata_row(table=change.before, is_moved=change.is_moved) %}
{% endif %}
{% if sql %}
{{ sql }}
{% endif %}
{% endfor %}
