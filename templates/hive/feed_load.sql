{% extends "shared/feed_load.sql" %}
{% block temporary_table %}lastrow_batch{% endblock %}
{% block storage %}STORED AS ORC {% endblock %}
