{% extends "shared/plpgsql/helpers.sql" %}
{% block expect %}PROCEDURE pg_temp.lastrow_expect(text, text, text){% endblock %}
