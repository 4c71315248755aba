# shellcheck shell=bash disable=SC2154 # shares its variables with table.sh
# Reaches the warehouse with the duckdb client. Each table is loaded in one transaction.

target_help() {
  echo 'DUCKDB_DATABASE is the file of the warehouse.'
}

check_target() {
  need duckdb
  need flock
  [[ -f ${DUCKDB_DATABASE-} ]] || fail 'set DUCKDB_DATABASE to the file that holds the history tables'
}

# Runs standard input, and prints rows as tab-separated text. One process at a time can open the file.
target_sql() {
  flock -- "$DUCKDB_DATABASE.lock" duckdb -init /dev/null -batch -bail -list -noheader -separator $'\t' \
    "${target_options[@]}" "$DUCKDB_DATABASE"
}

create_loads_sql() {
  cat {{ create_loads_table(loads=loads) | heredoc }}
}

# stage_and_run FILE...
stage_and_run() {
  local query longest file=$scratch/lines.tsv quote="'"
  extract >"$file" && query=$(run_query) && read -r _ longest <"$scratch/size" || return
  {
    cat - "$@" <<SQL && echo 'COMMIT;'
SET TimeZone = 'UTC';
BEGIN;
CREATE TEMPORARY TABLE lastrow_lines (kind varchar$(seq -f ', f%g varchar' "$field_count" | tr -d '\n'));
COPY lastrow_lines FROM '${file//$quote/$quote$quote}' (
    AUTO_DETECT false, HEADER false, DELIMITER '\\t', QUOTE '', ESCAPE '', NULL '\\N', MAX_LINE_SIZE $((longest + 2000000))
);
CREATE TEMPORARY TABLE lastrow_run AS $query;
SQL
  } | target_sql
}

# DuckDB rolls back whatever is left.
clean_target() { :; }
explain_target_failure() { :; }
