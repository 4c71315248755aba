CLIENT={{ get_client_name() | shell }}

client_help() {
  cat <<'HELP'
TRINO_SERVER and TRINO_CATALOG name the warehouse. LASTROW_TARGET_USER and LASTROW_TARGET_PASSWORD
are the login. LASTROW_STAGE_CATALOG is a Hive catalog that reads the staged files, if TRINO_CATALOG
is not one.
HELP
}

check_client() {
  need "$CLIENT"
  [[ -n ${TRINO_CATALOG-} ]] || fail 'set TRINO_CATALOG to the catalog that holds the history tables'
}

run_script() (
  options=(--output-format TSV --catalog "$TRINO_CATALOG")
  [[ -z ${TRINO_SERVER-} ]] || options+=(--server "$TRINO_SERVER")
  [[ -z ${LASTROW_TARGET_USER-} ]] || options+=(--user "$LASTROW_TARGET_USER")
  if [[ -n ${LASTROW_TARGET_PASSWORD-} ]]; then
    export "${CLIENT^^}_PASSWORD=$LASTROW_TARGET_PASSWORD"
    options+=(--password)
  fi
  "$CLIENT" "${target_options[@]}" "${options[@]}" --file "$1"
)

file_table() {
  if [[ -n ${LASTROW_STAGE_CATALOG-} ]]; then
    echo "\"${LASTROW_STAGE_CATALOG//\"/\"\"}\".\"default\".${work_name}_$(cksum <<<"$work_schema" | cut -d' ' -f1)"
  else
    echo "$work_schema.${work_name}_file"
  fi
}

{% block create_lines %}
create_lines_sql() {
  cat <<SQL
CREATE TABLE $(file_table) (kind varchar$(seq -f ', f%g varchar' "$field_count" | tr -d '\n'))
WITH (format = 'TEXTFILE', textfile_field_separator = U&'\\0009', external_location = '$staged');
CREATE VIEW $work_schema.${work_name}_lines AS SELECT * FROM $(file_table);
SQL
}
{% endblock %}

drop_lines_sql() {
  printf '%s\n' "DROP VIEW IF EXISTS $work_schema.${work_name}_lines;" "DROP TABLE IF EXISTS $(file_table);"
}

session_sql() { :; }
