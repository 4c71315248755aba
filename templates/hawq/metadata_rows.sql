{% extends "shared/metadata_rows.sql" %}
{% block outdated %}{% endblock %}
