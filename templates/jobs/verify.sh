#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'USAGE'
Compares the row count and checksum of each source table with those of its latest view.

usage: verify.sh [OPTION...] [TABLE...]

  TABLE          `table` or `schema.table`, with * for any text; all tables by default
  -j, --jobs N   compare N tables at once
{% if not target.transactions %}
  --break-lock   take over a table from a run that was killed
{% endif %}

Exit status: 0 if all are equal, 1 if any differs or failed, 2 if none could start.
USAGE
  connection_help
}

JOBS=$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")
# shellcheck source-path=SCRIPTDIR source=lib/run.sh
source "$JOBS/lib/run.sh"

read_arguments '{% if not target.transactions %}break-lock{% endif %}' "$@"
run_tables verify equal
