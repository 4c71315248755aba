{# The external table. Its fields are text, and their ordinals never change. #}
{% set definition %}
{% if import.existing %}
(line string)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\n'
{% else %}
(
    lastrow_check string,
    lastrow_split string
{%- for column in table.stored %},
    {{ column.name }} string
{%- endfor %}

)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'
{% endif %}
STORED AS TEXTFILE
LOCATION {{ import.folders.files | literal }}
TBLPROPERTIES ('external.table.purge'='false');
{%- endset %}
{% if not import.is_locked and not import.existing %}
CREATE EXTERNAL TABLE IF NOT EXISTS {{ import.files }} {{ definition }}
-- This fails if the source's columns have changed, since no lock file keeps their places.
SELECT array(array(struct(h.*, '')), array(struct(h.lastrow_check, h.lastrow_split, {{ table.stored | commas(row) }}, {{ get_column_mismatch_message() }}))) FROM {{ import.files }} AS h LIMIT 0;

{% endif %}
-- Dropping an external table leaves its files alone.
DROP TABLE IF EXISTS {{ import.files }};
CREATE EXTERNAL TABLE {{ import.files }} {{ definition }}
{% if import.existing %}

{% set query %}
{% include "jobs/sqoop/hive/existing_rows.sql" %}

SELECT h.lastrow_file AS file_name, h.lastrow_line AS line, h.lastrow_reason AS reason
FROM lastrow_parsed AS h
{# Hive 4's optimizer fails on IS NOT NULL here. #}
WHERE h.lastrow_reason <> ''
{%- endset %}
{{ create_view(name=import.rejects, comment=none, query=query) }}
{% endif %}
