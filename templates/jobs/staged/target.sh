# shellcheck shell=bash disable=SC2154 # shares its variables with table.sh
# Reaches a warehouse that reads staged files and has no transactions.

{% include "client.sh" %}


target_help() {
  client_help
  cat <<'HELP'
LASTROW_STAGE is a folder that both this machine and the warehouse can reach, such as
hdfs://namenode/tmp/lastrow or file:///mnt/shared/lastrow.
HELP
}

check_target() {
  check_client
  case ${LASTROW_STAGE-} in
    *[\'\\\;\$]* | *--*) fail 'LASTROW_STAGE cannot hold a quote, a backslash, a semicolon, a dollar sign or two dashes' ;;
    file:///*) ;;
    file:*) fail 'a local LASTROW_STAGE starts with file:///' ;;
    *://*) need hdfs ;;
    *) fail 'set LASTROW_STAGE to the URL of a folder that the warehouse can read; see --help' ;;
  esac
}

# Runs standard input, and prints rows as tab-separated text. The last row shows that all of it ran.
target_sql() {
  local script
  script=$(mktemp "$WORK/script.XXXXXXXX") || return
  { session_sql; cat; echo "SELECT 'finished';"; } >"$script"
  run_script "$script" </dev/null | tr -d '\0\r' | awk '{ print; fflush() } $0 == "finished" { ran = 1 } END { exit !ran }'
}

create_loads_sql() {
  cat {{ create_loads_table(loads=loads) | heredoc }}
}

put_file() {
  case $2 in
    file:*) mkdir -p -- "${2#file://}" && mv -- "$1" "${2#file://}/" ;;
    *) hdfs dfs -mkdir -p "$2" && hdfs dfs -put "$1" "$2/" ;;
  esac
}

remove_folder() {
  case $1 in
    file:*) rm -rf -- "${1#file://}" ;;
    *) hdfs dfs -rm -r -f -skipTrash "$1" >/dev/null ;;
  esac
}

drop_work_sql() {
  local prefix=$work_schema.$work_name
  printf '%s\n' "DROP TABLE IF EXISTS ${prefix}_outcome;" "DROP TABLE IF EXISTS ${prefix}_changes;" \
    "DROP VIEW IF EXISTS ${prefix}_rows;"
  drop_lines_sql
}

# stage_and_run FILE...: the view of the run is the table's lock, since only one can create it.
stage_and_run() {
  local query lock=$work_schema.${work_name}_run
  extract >"$scratch/lines.tsv" && query=$(run_query) || return
  staged=${LASTROW_STAGE%/}/${WORK##*/}-${scratch##*.}
  put_file "$scratch/lines.tsv" "$staged" || return
  {
    if is_set break-lock; then echo "DROP VIEW IF EXISTS $lock;"; fi
    printf '%s\n' "SELECT 'locking';" "CREATE VIEW $lock AS $query;" "SELECT 'locked';"
    drop_work_sql
    create_lines_sql
    cat "$@"
    drop_work_sql
    printf '%s\n' "SELECT 'unlocking';" "DROP VIEW $lock;"
  } | target_sql
}

has_printed() { grep -aqsx "$1" "$scratch/output"; }

explain_target_failure() {
  if has_printed locking && ! has_printed locked && grep -aqiE 'already.?exists' "$scratch/errors"; then
    : >"$scratch/errors"
    refuse 'another run holds its lock; if that run was killed, pass --break-lock'
  fi
}

clean_target() {
  if has_printed locked && ! has_printed unlocking; then
    { drop_work_sql; echo "DROP VIEW $work_schema.${work_name}_run;"; } | target_sql >/dev/null
  fi
  [[ -z ${staged-} ]] || remove_folder "$staged"
}
