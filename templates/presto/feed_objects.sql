{% extends "shared/feed_objects.sql" %}
{% block lines %}
-- The field separator of a text table is always \001, so `remainder` shows whether a line contains one.
CREATE TABLE {{ feed.lines }} (line varchar, remainder varchar)
WITH (external_location = {{ feed.location.folder | literal }}, format = 'TEXTFILE');
{% endblock %}
