{% extends "shared/feed_objects.sql" %}
{% block lines %}
CREATE TABLE {{ feed.lines }} (line varchar)
WITH (
    external_location = {{ feed.location.folder | literal }},
{% if feed.skipped_rows %}
    skip_header_line_count = {{ feed.skipped_rows }},
{% endif %}
    format = 'TEXTFILE',
    textfile_field_separator = U&'\000A'
);
{% endblock %}
