{% extends "shared/feed_objects.sql" %}
{% block no_delimiter %}'\0'{% endblock %}
{% block after_views %}


-- Impala sees new files only after this.
{{ refresh_table(name=feed.lines) }}
{%- endblock %}
