{# Creates `feed.lines`, then `views`. Dropping an external table does not delete its files. #}
DROP TABLE IF EXISTS {{ feed.lines }};
{% block lines %}
CREATE EXTERNAL TABLE {{ feed.lines }} (line string)
ROW FORMAT DELIMITED FIELDS TERMINATED BY {% block no_delimiter %}'\n'{% endblock %}

STORED AS TEXTFILE
LOCATION {{ feed.location.folder | literal }}
TBLPROPERTIES ('external.table.purge'='false'{% if feed.skipped_rows %}, 'skip.header.line.count'='{{ feed.skipped_rows }}'{% endif %});
{% endblock %}

{{ views }}{% block after_views %}{% endblock %}
