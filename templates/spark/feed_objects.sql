{% extends "shared/feed_objects.sql" %}
{% block lines %}
CREATE TABLE {{ feed.lines }} (line string)
USING text
OPTIONS ({% if feed.location.files %}pathGlobFilter {{ feed.location.files | literal }}{% else %}recursiveFileLookup 'true'{% endif %})
LOCATION {{ feed.location.folder | literal }};
{% endblock %}
