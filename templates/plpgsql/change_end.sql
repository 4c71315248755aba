SELECT pg_temp.lastrow_restore();
{% set latest = change.views | last %}
{{ update_comments(change=change, relation=table.latest, name_attribute="shown", all=latest.is_reshaped) }}
