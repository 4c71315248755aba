{% extends "shared/plpgsql/helpers.sql" %}
{% block bytes %}columns{% endblock %}
