# shellcheck shell=bash disable=SC2154 # shares its variables with table.sh
# Reaches the warehouse with psql. Each table is loaded in one transaction.

target_help() {
  echo 'psql finds the warehouse by PGHOST, PGDATABASE and the other PG* variables.'
}

check_target() { need psql; }

# Runs standard input, and prints rows as tab-separated text.
target_sql() {
  PGCLIENTENCODING=UTF8 psql "${target_options[@]}" --no-psqlrc --no-password --quiet --no-align --tuples-only \
    --field-separator=$'\t' --set=ON_ERROR_STOP=1 --file=-
}

create_loads_sql() {
  cat {{ create_loads_table(loads=loads) | heredoc }}
}

# stage_and_run FILE...: streams the extract in. COMMIT is sent only once all of it has come.
stage_and_run() {
  local spread={{ get_distribution_clause() | shell }} lock={{ get_lock_function() | shell }}
  {
    cat <<SQL
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL client_min_messages = warning;
SET LOCAL TIME ZONE 'UTC';
SET LOCAL extra_float_digits = 2;
SET LOCAL work_mem = '64MB';
SELECT set_config(name, 'off', true) FROM pg_catalog.pg_settings WHERE name = 'jit';
CREATE TEMPORARY TABLE lastrow_lines (kind text$line_columns) ON COMMIT DROP $spread;
COPY lastrow_lines FROM STDIN;
SQL
    extract || exit
    query=$(run_query) || exit
    cat - "$@" <<SQL || exit
\\.
SELECT $lock(hashtext('lastrow'), hashtext('$id'));
CREATE TEMPORARY TABLE lastrow_run ON COMMIT DROP AS $query $spread;
SQL
    echo 'COMMIT;'
  } | target_sql || {
    # When psql stops first, the extract fails for want of a reader.
    [[ ${PIPESTATUS[1]} == 0 ]] || rm -f -- "$scratch/cut_short"
    return 1
  }
}

# The server rolls back whatever is left.
clean_target() { :; }
explain_target_failure() { :; }
