#!/usr/bin/env bash
# shellcheck disable=SC2034,SC2317,SC2329 # lib/target.sh and the traps use them
{% set refresh = refresh_table(name=lines) if lines else none %}
{% set lock = get_lock_function() if get_lock_function is defined and not file else none %}
set -euo pipefail

usage() {
  cat <<'USAGE'
Runs a command, and logs its start and its end in the warehouse.

usage: run_logged.sh [OPTION...] NAME [--] COMMAND [ARGUMENT...]
       run_logged.sh --close ID NAME

  --parameters JSON        an object, whose members become variables of the command
  --parameter-prefix TEXT  also pass each as an argument TEXTname=value, as in -param:
  --close ID               log an error for a run that died without a word

Exit status: the command's; 75 if a run of that name is open; 2 if the log cannot be reached.

USAGE
  {%+ if target.transactions %}target_help{% else %}client_help{% endif %}

}

fail() {
  echo "${0##*/}: $*" >&2
  exit 2
}

need() {
  command -v -- "$1" >/dev/null || fail "$1 is not on the PATH"
}

HERE=$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")
read -ra target_options <<<"${LASTROW_TARGET_OPTIONS-}"
# shellcheck source-path=SCRIPTDIR source=lib/target.sh
source "$HERE/lib/target.sh"

RUNS={{ runs | shell }}

literal() {
{% if escapes == "backslash" %}
  printf "'%s'" "$(sed -e 's/\\/\\134/g; s/;/\\073/g; s/--/-\\055/g; s/\$/\\044/g' -e "s/'/\\\\047/g" <<<"$1")"
{% elif escapes == "e_string" %}
  printf "E'%s'" "$(sed -e 's/\\/\\\\/g' -e "s/'/''/g" <<<"$1")"
{% else %}
  printf "'%s'" "${1//"'"/"''"}"
{% endif %}
}

# Runs standard input, and then prints the id and start of each open run of this name.
open_runs() {
  {
    cat
{% if refresh %}
    echo {{ refresh | shell }}
{% endif %}
    echo "SELECT 'open', process_id, start_time FROM $RUNS WHERE $is_open;"
  } | target_sql | awk -F '\t' '$1 == "open" { print $2 "\t" $3 }'
}

{% if file %}
{% if file.is_local %}
FILE={{ file.path | shell }}

{% endif %}
# log STATUS
log() {
  local quote={{ file.quote | shell }} delimiter={{ file.delimiter | shell }} line='' field
  for field in "$id" "$name" "$1" "$(date -u '+%Y-%m-%d %H:%M:%S')"; do
    line+=${line:+$delimiter}$quote${field//$quote/$quote$quote}$quote
  done
{% if file.is_local %}
  # An editor may have left the last line without its end.
  [[ -z $(tail -c 1 -- "$FILE") ]] || line=$'\n'$line
  printf '%s\n' "$line" >>"$FILE"
{% else %}
  printf '%s\n' "$line" | hdfs dfs -put -f - {{ file.path | shell }}"$id-$1.txt"
{% endif %}
}

log_start() {
  local open
{% if file.is_local %}
  : >>"$FILE" || return
{% endif %}
  open=$(open_runs </dev/null) || return
  if [[ -n $open ]]; then
    echo "$open"
  else
    log running && open_runs </dev/null
  fi
}
{% else %}
LOG={{ log | shell }}
NOW={{ get_current_time() | shell }}

insert_sql() {
  echo "INSERT INTO $LOG (process_id, process_name, status, logged_at)"
  echo "SELECT $(literal "$id"), $(literal "$name"), '$1', $NOW"
}

# log STATUS
log() {
  echo "$(insert_sql "$1");" | target_sql >/dev/null
}

log_start() {
  {
{% if lock %}
    echo 'BEGIN ISOLATION LEVEL READ COMMITTED;'
    echo "SELECT "{{ lock | shell }}"(hashtext('lastrow'), hashtext('run log'));"
{% endif %}
{% if setup %}
    cat {{ setup | heredoc }}
{% endif %}
    insert_sql running
    echo "FROM (SELECT count(*) AS open_runs FROM $RUNS WHERE $is_open) AS r WHERE r.open_runs = 0;"
{% if lock %}
    echo 'COMMIT;'
{% endif %}
  } | open_runs
}
{% endif %}

how_to_close() {
  printf 'If it has died, close it with: %q --close %q %q\n' "$0" "$1" "$name"
}

# The warehouse may be away for a moment, and a run that stays open blocks the next.
log_end() {
  local pause
  trap '' HUP INT QUIT TERM
  for pause in 0 1 5; do
    sleep "$pause"
    if log "$1"; then return; fi
  done
  echo "${0##*/}: cannot log the end of run $id. $(how_to_close "$id")" >&2
}

new_uuid() {
  local hex
  hex=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  printf '%s-%s-4%s-%x%s-%s\n' "${hex:0:8}" "${hex:8:4}" "${hex:13:3}" $((8 + 0x${hex:16:1} % 4)) "${hex:17:3}" "${hex:20}"
}

read_parameters() {
  local words
  need jq
  # jq rounds and reformats the numbers that it parses, so the values are taken from the tokens of the text.
  words=$(jq -Rrs '
    if (fromjson | type) != "object" then error("it is not one object") else . end
    | reduce scan("\"(?:[^\"\\\\]++|\\\\.)*+\"|[\\[\\]{}:,]|[^\\s\"\\[\\]{}:,]+") as $token ({depth: 0, tokens: [], members: {}};
        if $token == "}" or $token == "]" then .depth -= 1 else . end
        | if .depth > 1 or (.depth == 1 and $token != ",") then .tokens += [$token]
          elif .tokens == [] then .
          else .members[.tokens[0] | fromjson] = (.tokens[2:] | add) | .tokens = [] end
        | if $token == "{" or $token == "[" then .depth += 1 else . end)
    | .members
    | to_entries
    | map(if .key | test("\\A[A-Za-z_][A-Za-z0-9_]*\\z") then . else error("\(.key) cannot be the name of a variable") end)
    | map("\(.key)=\(.value | if . == "null" then "" elif startswith("\"") then fromjson else . end)")
    | @sh' <<<"$1") || fail 'cannot read --parameters'
  eval "variables+=($words)"
}

# Exits unless this run is now the only open one of its name.
start() {
  local open other since
{% if not lock %}
  # Starts on one machine take turns. Two on different machines may both be refused.
  need flock
  exec 9<"$HERE/lib/target.sh"
  flock 9
{% endif %}
  if ! open=$(log_start); then
    # The start may be in the log all the same.
    if [[ $(open_runs </dev/null 2>/dev/null) == *"$id"* ]]; then log_end error; fi
    fail 'cannot log the start, so nothing was run'
  fi
  [[ -n $open ]] || fail 'the warehouse does not show the start, so nothing was run'
  if IFS=$'\t' read -r other since < <(grep -vF "$id" <<<"$open"); then
    [[ $open != *"$id"* ]] || log_end error
    echo "${0##*/}: $name has been running since $since, as $other. $(how_to_close "$other")" >&2
    exit 75
  fi
{% if not lock %}
  exec 9<&-
{% endif %}
}

pass_on() {
  signal=$1
  [[ -z $group ]] || kill -s "$1" -- "-$group" 2>/dev/null || true
}

is_alive() {
  ps -A -o pgid= -o stat= | awk -v group="$group" '$1 == group && $2 !~ /^Z/ { found = 1 } END { exit !found }'
}

# The command gets a process group, so that a signal reaches all that it has started.
run() {
  [[ ! -t 0 ]] || exec </dev/null
  set -m
  env -- "LASTROW_RUN_ID=$id" "${variables[@]}" "$BASH" -c 'exec -- "$@"' "${0##*/}" "$@" &
  group=$!
  set +m
  [[ -z $signal ]] || pass_on "$signal"
  wait "$group" || status=$?
  if [[ -n $signal ]]; then
    while is_alive; do sleep 0.1 || true; done
    wait "$group" && status=0 || status=$?
  fi
}

variables=() prefix='' id=''
while [[ ${1-} == -?* ]]; do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  case $1 in
    -h | --help) usage; exit ;;
    --) shift; break ;;
    --parameters) read_parameters "${2-}" ;;
    --parameter-prefix) prefix=${2-} ;;
    --close) id=${2-} ;;
    *) fail "there is no option $1; see --help" ;;
  esac
  shift 2 || fail "$1 needs a value"
done
name=${1-}
[[ $name == *[![:space:]]* && $name != *[[:cntrl:]]* ]] || fail 'a run needs a name, on one line; see --help'
shift
[[ ${1-} != -* || $1 == -- ]] || fail "$1 must come before the name"
[[ ${1-} != -- ]] || shift
[[ -n $id || $# -gt 0 ]] || fail 'there is no command; see --help'
[[ -z $prefix ]] || for variable in "${variables[@]}"; do set -- "$@" "$prefix$variable"; done

{% if target.transactions %}check_target{% else %}check_client{% endif %}

need ps
WORK=$(mktemp -d)
trap 'rm -rf -- "$WORK"' EXIT
is_open="status = 'running' AND process_name = $(literal "$name")"

if [[ -n $id ]]; then
  open=$(open_runs </dev/null | cut -f 1) || fail 'cannot read the log'
  grep -qxF -- "$id" <<<"$open" || fail "$name has no open run $id"
  log error || fail 'cannot write to the log'
  exit
fi

id=$(new_uuid) group='' signal='' status=0
trap 'pass_on HUP' HUP
trap 'pass_on INT' INT
trap 'pass_on QUIT' QUIT
trap 'pass_on TERM' TERM
start
[[ -n $signal ]] || run "$@"
[[ -z $signal || $status != 0 ]] || status=$((128 + $(kill -l "$signal")))
if ((status == 0)); then log_end success; else log_end error; fi
exit "$status"
