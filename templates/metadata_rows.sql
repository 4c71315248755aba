{% for table in tables %}
{% set schema = table.history.schema | literal %}
{% set name = table.history.name | literal %}
{% set key_list = table.key_list | literal %}
{% block outdated %}
DELETE FROM {{ metadata.table }}
WHERE schemaname = {{ schema }} AND tablename = {{ name }} AND key IS DISTINCT FROM {{ key_list }};
{% endblock %}
INSERT INTO {{ metadata.table }} (schemaname, tablename, key)
SELECT {{ schema }}, {{ name }}, {{ key_list }}
WHERE NOT EXISTS (SELECT 1 FROM {{ metadata.table }} WHERE schemaname = {{ schema }} AND tablename = {{ name }});
{% endfor %}
