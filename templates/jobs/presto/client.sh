{% extends "shared/jobs/trino/client.sh" %}
{% block create_lines %}
# Presto sets no separator for TEXTFILE. An extract has no raw CR or NUL, so CSV's quoting never acts.
create_lines_sql() {
  cat <<SQL
CREATE TABLE $(file_table) (kind varchar$(seq -f ', f%g varchar' "$field_count" | tr -d '\n'))
WITH (format = 'CSV', csv_separator = U&'\\0009', csv_quote = U&'\\000D', csv_escape = U&'\\0000', external_location = '$staged');
CREATE VIEW $work_schema.${work_name}_lines AS
SELECT kind$(seq "$field_count" | sed "s/.*/, nullif(f&, chr(92) || 'N') AS f&/" | tr -d '\n') FROM $(file_table);
SQL
}
{% endblock %}
