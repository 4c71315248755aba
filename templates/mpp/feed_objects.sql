{% for name in view_names %}
DROP VIEW IF EXISTS {{ name }};
{% endfor %}
DROP EXTERNAL TABLE IF EXISTS {{ feed.lines }};
CREATE EXTERNAL TABLE {{ feed.lines }} (line text)
LOCATION ({{ (feed.location.folder ~ (feed.location.files or "*")) | literal }})
FORMAT 'TEXT' ({% if feed.skipped_rows %}HEADER {% endif %}DELIMITER 'OFF' NULL '' ESCAPE 'OFF')
ENCODING 'UTF8';

{{ views }}
