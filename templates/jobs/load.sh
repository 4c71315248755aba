#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'USAGE'
Loads the source's rows into the history tables.

usage: load.sh [OPTION...] [TABLE...]

  TABLE          `table` or `schema.table`, with * for any text; all tables by default
  -j, --jobs N   load N tables at once
  --full         compare whole tables, even those that are loaded by their changes
  --sweep        read every key of an incremental table, to find hard deletes
  --allow-empty  accept an empty source table, and mark all its rows as deleted
  --new-source   accept another source database than last time
{% if not target.transactions %}
  --break-lock   take over a table from a run that was killed
{% endif %}

Exit status: 0 if every table was loaded, 1 if any failed, 2 if none could start.
USAGE
  connection_help
}

JOBS=$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")
# shellcheck source-path=SCRIPTDIR source=lib/run.sh
source "$JOBS/lib/run.sh"

read_arguments 'full sweep allow-empty new-source{% if not target.transactions %} break-lock{% endif %}' "$@"
{% if run_log %}
# The wrapper starts this script again, with the variable set.
if [[ -z ${LASTROW_LOAD_IS_LOGGED-} ]]; then
  LASTROW_LOAD_IS_LOGGED=true exec "$BASH" "$JOBS/run_logged.sh" \
    "${LASTROW_RUN_NAME:-load.sh${patterns[*]:+ ${patterns[*]}}}" -- "$BASH" "$JOBS/load.sh" "$@"
fi
{% endif %}
run_tables load loaded
