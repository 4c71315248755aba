{% extends "shared/feed_load.sql" %}
{% block temporary_table %}temp.lastrow_batch{% endblock %}
{% block message %}{{ summary | literal }} || ': ' || min(r.file_name || ': ' || r.reason){% endblock %}
{% block before %}
BEGIN;
{% endblock %}
{% block commit %}

COMMIT;
{% endblock %}
