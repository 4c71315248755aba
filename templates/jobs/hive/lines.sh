create_lines_sql() {
  cat <<SQL
CREATE EXTERNAL TABLE $work_schema.${work_name}_lines (kind string$(seq -f ', f%g string' "$field_count" | tr -d '\n'))
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' STORED AS TEXTFILE LOCATION '$staged';
SQL
}

drop_lines_sql() { echo "DROP TABLE IF EXISTS $work_schema.${work_name}_lines;"; }

session_sql() {
  cat {{ configure_job_session() | heredoc }}
}
