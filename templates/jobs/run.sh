# shellcheck shell=bash source-path=SCRIPTDIR
# What load.sh and verify.sh share: arguments, the choice of tables, and the summary.

# shellcheck source=../connection.sh
source "$JOBS/connection.sh"
# shellcheck source=common.sh
source "$JOBS/lib/common.sh"

fail() {
  echo "${0##*/}: $*" >&2
  exit 2
}

need() {
  command -v -- "$1" >/dev/null || fail "$1 is not on the PATH"
}

connection_help() {
  cat <<'HELP'

The source is named in connection.sh. LASTROW_SOURCE_HOST, _PORT, _USER, _DATABASE, _TLS and
_CA_FILE override it, and LASTROW_PASSWORD is its password.
HELP
  target_help
}

# read_arguments SWITCHES ARGUMENT...
read_arguments() {
  local known=" $1 "
  shift
  at_once=1 switches=' ' patterns=()
  while (($#)); do
    case $1 in
      -h | --help) usage; exit ;;
      -j | --jobs) at_once=${2-}; shift ;;
      -j*) at_once=${1#-j} ;;
      --jobs=*) at_once=${1#*=} ;;
      --) patterns+=("${@:2}"); break ;;
      -*)
        [[ $known == *" ${1#--} "* && $1 == --* ]] || fail "there is no option $1; see --help"
        switches+="${1#--} "
        ;;
      *) patterns+=("$1") ;;
    esac
    shift || true
  done
  [[ $at_once =~ ^[1-9][0-9]*$ ]] || fail '--jobs needs a number from 1 up'
}

# choose_tables ACTION
choose_tables() {
  local file name mode other_names at known is_chosen is_matched=()
  chosen=() count=0 reads_source=false
  for file in "$JOBS"/tables/*/*/job.sh; do
    [[ -e $file ]] || continue
    # shellcheck source=/dev/null
    source "$file"
    [[ $mode != feed || $1 == load ]] || continue
    is_chosen=false
    [[ -v 'patterns[0]' ]] || is_chosen=true
    for at in "${!patterns[@]}"; do
      for known in "$name" "${other_names[@]}"; do
        # shellcheck disable=SC2053 # the right side is a pattern
        if [[ $known == "${patterns[at]}" || ${known,,} == ${patterns[at],,} ]]; then
          is_chosen=true is_matched[at]=true
        fi
      done
    done
    if $is_chosen; then
      file=${file#"$JOBS/tables/"}
      chosen+=("${file%/job.sh}")
      count=$((count + 1))
      [[ $mode == feed ]] || reads_source=true
    fi
  done
  for at in "${!patterns[@]}"; do
    [[ -n ${is_matched[at]-} ]] || fail "no table is called ${patterns[at]}"
  done
}

# The newest load of each table. A load checks, under its lock, that none has finished since.
read_loads() {
  {
    create_loads_sql
    cat {{ select_latest_loads(loads=loads) | heredoc }}
  } | target_sql 2>"$WORK/errors" >"$WORK/loads" || {
    show_errors "$WORK/errors" >&2
    fail 'cannot read the loads so far from the warehouse'
  }
  local tag id source
  while read -r tag id _ source _; do
    [[ $tag != lastrow || ! -e $JOBS/tables/$id/job.sh ]] || echo "$source"
  done <"$WORK/loads" | sort -u >"$WORK/sources"
}

check_connections() {
  [[ -n $LASTROW_SOURCE_HOST ]] || fail 'set LASTROW_SOURCE_HOST: the jobs were written without a server'
{% if spans_databases %}
  [[ -z $LASTROW_SOURCE_DATABASE ]] || fail 'the tables are in several databases, so LASTROW_SOURCE_DATABASE cannot be set'
{% else %}
  [[ -n $LASTROW_SOURCE_DATABASE ]] || fail 'set LASTROW_SOURCE_DATABASE: the schema names no database'
{% endif %}
  check_source
  check_target
}

# run_tables ACTION WORD_FOR_SUCCESS
run_tables() {
  choose_tables "$1"
  ((count > 0)) || fail "there is no table to $1"
  if $reads_source; then check_connections; else {% if target.transactions %}check_target{% else %}check_client{% endif %}; fi
  WORK=$(mktemp -d "${TMPDIR:-/var/tmp}/lastrow.XXXXXXXX")
  trap 'rm -rf -- "$WORK"' EXIT
  ! $reads_source || read_loads
  touch "$WORK/passed" "$WORK/finished"

  export JOBS WORK SWITCHES=$switches TABLE_COUNT=$count
  printf '%s\n' "${chosen[@]}" | xargs -n 1 -P "$at_once" "$BASH" "$JOBS/lib/table.sh" "$1" || true

  local passed
  passed=$(($(wc -l <"$WORK/passed")))
  echo "$passed of $count tables $2 in ${SECONDS}s"
  if ((passed < count)); then
    echo "not $2: $(grep -avxFf "$WORK/passed" "$WORK/finished" | sort | sed 's/[^ ]* //; $!s/$/,/' | paste -sd' ' -)" >&2
    exit 1
  fi
}
