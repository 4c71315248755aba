# shellcheck shell=bash source-path=SCRIPTDIR disable=SC2034 # the files that it sources read its variables
# Takes one table through its steps: `table.sh load FOLDER`. run.sh starts it.
set -euo pipefail
: "${JOBS:?}" "${WORK:?}" "${SWITCHES:?}" "${TABLE_COUNT:?}"

id=$2
folder=$JOBS/tables/$id
# Status 255 stops xargs, once the run that started it is gone.
scratch=$(mktemp -d "$WORK/table.XXXXXXXX" 2>/dev/null) || exit 255

name=$id database=$LASTROW_SOURCE_DATABASE mode='' pattern='' definition='' rejects='' statistics_sql=''
# shellcheck source=/dev/null
source "$folder/job.sh"
# shellcheck source=common.sh
source "$JOBS/lib/common.sh"
# shellcheck source=files.sh
source "$JOBS/lib/files.sh"
# shellcheck source=import.sh
source "$JOBS/lib/import.sh"
# shellcheck source=dimension.sh
source "$JOBS/lib/dimension.sh"

is_set() { [[ $SWITCHES == *" $1 "* ]]; }

is_wanted() { is_set "$1" || ! [[ $SWITCHES =~ create|import|load|archive ]]; }

say() { outcome+=${outcome:+, }$*; }

counted() { if (($1 == 1)); then echo "1 $2"; else echo "$1 $2s"; fi; }

refuse() {
  failure=$*
  exit 1
}

# One write, so that the lines of tables that finish together do not mix.
report() {
  [[ -d $scratch ]] || return
  echo "$name" >>"$WORK/finished"
  local line
  line="[$(($(wc -l <"$WORK/finished")))/$TABLE_COUNT] $name:"
  if [[ -z $failure ]]; then
    echo "$name" >>"$WORK/passed"
    echo "$line ${outcome:-nothing to do} (${SECONDS}s)"
  else
    # Sqoop and Hadoop log each thing that they do.
    grep -Ev '^(Warning:|Please set|Note:)|^[0-9/:, -]+ (INFO|WARN) ' "$scratch/errors" >"$scratch/complaints" || true
    printf '%s\n' "$(echo "$line FAILED: $failure (${SECONDS}s)"; show_errors "$scratch/complaints")" >&3
  fi
  rm -rf -- "$scratch"
}

# Tables take turns, since each rewrites the one metadata table.
create() {
  { flock 6 && target_sql; } 6<"$JOBS/lib/table.sh" <"$folder/create.sql" >/dev/null || refuse 'Hive gave an error in create.sql'
  state[definition]=$definition
  say 'made its objects'
}

count_rejects() {
  reject_count=$(target_sql <<<"SELECT 'lastrow', count(*) FROM $rejects;" | awk '$1 == "lastrow" { print $2 }') ||
    refuse 'Hive gave an error'
  ((reject_count == 0)) || say "$(counted "$reject_count" line) could not be read: see $rejects"
}

{% include "feed.sh" %}


outcome='' failure=stopped reject_count=0
exec 3>&2 2>"$scratch/errors" 5<"$folder/job.sh"
trap report EXIT
flock --nonblock 5 || refuse 'another run is at work on it'

if [[ $mode == feed ]]; then
  ! is_wanted load || load_feed
else
  read_state
  [[ $mode == existing ]] || check_files
  if is_set create || [[ ${state[definition]-} != "$definition" ]]; then create; fi
  save_state
  if is_wanted import && [[ $mode != existing ]]; then import; fi
  if is_wanted load && [[ $mode == existing ]]; then count_rejects; fi
  if is_wanted load && [[ $pattern != history ]]; then load_dimension; fi
  if is_wanted archive && [[ $pattern != history ]]; then archive; fi
fi
failure=''
