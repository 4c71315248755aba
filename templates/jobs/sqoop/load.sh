#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'USAGE'
Imports each table with Sqoop, loads it if it is a dimension, and archives the loaded files.

usage: load.sh [OPTION...] [TABLE...]

  TABLE          `table` or `schema.table`, with * for any text; all tables by default
  -j, --jobs N   work on N tables at once; Sqoop then needs a shared metastore
  --full         import whole tables that have `hard_deletes` set, to find the rows that have gone
  --import, --load, --archive
                 take only these steps
  --create       make the objects in Hive, which else happens only when they have changed

Exit status: 0 if every table was loaded, 1 if any failed, 2 if none could start.

The source is named in connection.sh. LASTROW_SOURCE_HOST, _PORT, _USER, _DATABASE and _TLS
override it. Sqoop reads its password from the `password_file` of lastrow.yaml.
LASTROW_SOURCE_OPTIONS holds more arguments for `sqoop import`, such as --fetch-size.
USAGE
  target_help
}

JOBS=$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")
# shellcheck source-path=SCRIPTDIR source=lib/run.sh
source "$JOBS/lib/run.sh"

# Sqoop's metastore says how far each table is loaded, and each table checks its own source.
read_loads() { :; }
check_connections() {
  need hdfs
  need flock
  check_client
}

read_arguments 'full create import load archive' "$@"
{% if run_log %}
# The wrapper starts this script again, with the variable set.
if [[ -z ${LASTROW_LOAD_IS_LOGGED-} ]]; then
  LASTROW_LOAD_IS_LOGGED=true exec "$BASH" "$JOBS/run_logged.sh" \
    "${LASTROW_RUN_NAME:-load.sh${*:+ $*}}" -- "$BASH" "$JOBS/load.sh" "$@"
fi
{% endif %}
run_tables load 'done'
