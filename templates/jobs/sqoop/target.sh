# shellcheck shell=bash disable=SC2154 # shares its variables with table.sh
# Reaches Hive.

{% include "client.sh" %}


target_help() { client_help; }

# Runs standard input, and prints rows as tab-separated text. The last row shows that all of it ran.
target_sql() {
  local script
  script=$(mktemp "$WORK/script.XXXXXXXX") || return
  { session_sql; cat; echo "SELECT 'finished';"; } >"$script"
  run_script "$script" </dev/null | tr -d '\0\r' | awk '{ print } $0 == "finished" { ran = 1 } END { exit !ran }'
}
