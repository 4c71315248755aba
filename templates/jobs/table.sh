# shellcheck shell=bash source-path=SCRIPTDIR disable=SC2034 # source.sh and target.sh read its variables
# Loads or verifies one table: `table.sh load|verify FOLDER`. run.sh starts it.
set -euo pipefail
: "${JOBS:?}" "${WORK:?}" "${SWITCHES:?}" "${TABLE_COUNT:?}"

action=$1 id=$2
folder=$JOBS/tables/$id
# Status 255 stops xargs, once the run that started it is gone.
scratch=$(mktemp -d "$WORK/table.XXXXXXXX" 2>/dev/null) || exit 255

name=$id database=$LASTROW_SOURCE_DATABASE mode='' method='' sweeps=false field_count=0 statistics_sql=''
{% if not target.transactions %}
work_name='' work_schema=''
{% endif %}
# shellcheck source=/dev/null
source "$folder/job.sh"
# shellcheck source=common.sh
source "$JOBS/lib/common.sh"

is_set() { [[ $SWITCHES == *" $1 "* ]]; }

refuse() {
  outcome="FAILED: $*"
  exit 1
}

# One write, so that the lines of tables that finish together do not mix.
report() {
  local status=$? line place shown=${name//[[:cntrl:]]/?}
  clean_target || true
  [[ -d $scratch ]] || return
  echo "$id $shown" >>"$WORK/finished"
  place=$(grep -anxF -- "$id $shown" "$WORK/finished") || true
  line="[${place%%:*}/$TABLE_COUNT] $shown: $outcome (${SECONDS}s)"
  if ((status == 0)) && $has_passed; then
    echo "$id $shown" >>"$WORK/passed"
    printf '%s\n' "$line"
  else
    printf '%s\n' "$(printf '%s\n' "$line"; show_errors "$scratch/errors")" >&3
  fi
  rm -rf -- "$scratch"
}

# Prints the extract as lines of tab-separated text, and fails unless all of it came. The source
# ends each line with `$` and the whole with `E`, and names a column of changed type after `T`.
# The size of a whole extract goes in a file.
extract() {
  source_query "$folder/$extract_file" | SIZE=$scratch/size LC_ALL=C awk '
    $0 == "E" { is_whole = 1; next }
    # The marks that a MySQL extract leaves for a backslash, a tab, two line breaks and NUL.
    /[\370-\374]/ {
      gsub("\370", "\\134"); gsub("\371", "\\011"); gsub("\372", "\\012"); gsub("\373", "\\015")
      gsub("\374", {% if holds_nul %}"\\000"{% else %}"\357\277\275"{% endif %})
    }
    {
      size = length($0)
      if (substr($0, size - 1) != "\t$") { is_broken = 1; exit }
      if (size > longest) longest = size
      count++
      print substr($0, 1, size - 2)
    }
    END {
      if (is_broken && sub(/^T /, "")) print "the source has changed the type of " $0 "; run `lastrow migrate` or `lastrow jobs` again" >"/dev/stderr"
      else if (is_broken && $0 == "NULL") print "the source gave NULL for a row; on MySQL, raise max_allowed_packet" >"/dev/stderr"
      if (is_broken || !is_whole) exit 1
      printf "%.0f %.0f\n", count, longest >ENVIRON["SIZE"]
    }' || {
    touch "$scratch/cut_short"
    return 1
  }
}

# Stands for the server and the database, in characters that need no quoting.
source_name() {
  local LC_ALL=C text=${LASTROW_SOURCE_HOST,,}:${LASTROW_SOURCE_PORT:-$USUAL_PORT}/$database
  while [[ -n $text ]]; do
    case $text in
      [a-zA-Z0-9_.:/-]*) printf %s "${text:0:1}" ;;
      *) printf '%%%02X' "$(($(printf %d "'${text:0:1}") & 255))" ;;
    esac
    text=${text:1}
  done
}

# A table with no load under its name may be a renamed one, so it goes by the other tables' source.
usual_source() {
  local own known
  own=$(source_name)
  while read -r known; do
{% if spans_databases %}
    known=${known%/*}/${own##*/}
{% endif %}
    [[ $known != "$own" ]] || break
    local other=$known
  done <"$WORK/sources"
  echo "${known:-${other:-$own}}"
}

# One row that tells the table's SQL about this run.
run_query() {
  local line_count
  read -r line_count _ <"$scratch/size" || return
  cat <<SQL
SELECT
    '$id' AS job,
    $((last_load + 1)) AS load_number,
    '$(source_name)' AS source_name,
    '$method' AS load_method,
    '$position' AS source_position,
    '$row_position' AS row_position,
    '$(date -u '+%Y-%m-%d %H:%M:%S')' AS loaded_at,
    $line_count AS lines_sent,
    $live_rows AS live_before,
    $(is_set allow-empty && echo true || echo false) AS allows_empty,
    $([[ $since != - ]] && echo true || echo false) AS builds_on_history,
    count(*) > 0 AS is_overtaken
SQL
  printf "FROM %s\nWHERE job = '%s' AND load_number > %d" {{ loads | shell }} "$id" "$last_load"
}

# The warehouse's errors name a field of the staged lines, such as f2, and not its column.
explain_staged_field() {
  local field column
  field=$(grep -aoE -m1 'column "?f[0-9]+' "$scratch/errors") || return 0
  column=$(sed -nE "s/.*l\.f${field##*f}[^0-9].* AS (.*[^,]),?$/\1/p" "$folder/stage.sql" | tail -n 1)
  refuse_staging unfit "${column:-a column}"
}

# run_on_extract FILE: stages the extract, runs FILE on it, and leaves its last row in `answer`.
run_on_extract() {
  if ! stage_and_run "$folder/stage.sql" "$folder/$1" >"$scratch/output"; then
    [[ ! -e $scratch/cut_short ]] || refuse 'the extract failed, so nothing was loaded'
    explain_target_failure
    explain_staged_field
    refuse 'the warehouse gave an error'
  fi
  answer=$(grep -a $'^lastrow\t' "$scratch/output") || refuse 'the warehouse gave no answer'
}

# Asks the source how far its changes go, and whether they can be read from `since` on.
read_position() {
  local found
  found=$(source_query "$folder/position.sql") || refuse 'cannot read the position of the source'
  read -r reach position row_position change_table <<<"$found"
  case $reach in
    full | changes) ;;
    untracked) refuse 'the source does not capture its changes; see sys.sp_cdc_enable_table' ;;
    unready) refuse 'the capture job has not reached it yet; check that SQL Server Agent runs' ;;
    gap) refuse 'changes since the last load are past retention; --full starts again from a snapshot' ;;
    rewound) refuse 'the source is behind the last load, as after a restore; --full starts again from a snapshot' ;;
    *) refuse 'cannot read the position of the source' ;;
  esac
}

load() {
  local last_source='' last_method='' last_position=- append_file=append.sql how=''
  read -r _ _ last_load last_source last_method last_position live_rows < <(
    grep -aF $'lastrow\t'"$id"$'\t' "$WORK/loads" || echo "- - 0 $(usual_source) - - 0"
  )
  if [[ $last_source != "$(source_name)" ]]; then
    is_set new-source ||
      refuse "the last load was from $last_source, not $(source_name); if that is meant, pass --new-source"
  elif [[ $last_method == "$method" ]] && ! is_set full; then
    since=$last_position
  fi

  if [[ $mode != snapshot ]]; then
    read_position
    if [[ $reach == full ]]; then
      since=- how=', in full'
    elif [[ $mode == incremental ]] && { $sweeps || is_set sweep; }; then
      extract_file=extract_sweep.sql how=', with a sweep'
    else
      extract_file=extract_changes.sql append_file=append_changes.sql
    fi
  fi
  run_on_extract "$append_file"

  local verdict added changed deleted older missed live column
  read -r _ verdict added changed deleted older missed live column <<<"$answer"
  case $verdict in
    loaded) ;;
    overtaken) refuse 'another run loaded it meanwhile, so this one did not' ;;
    empty) refuse "the source has no rows, and $deleted would be deleted; if that is meant, pass --allow-empty" ;;
    duplicate) refuse 'two rows of the source have the same key' ;;
    emptied) refuse 'its history is empty, though it was loaded before; --full loads it again' ;;
    *) refuse_staging "$verdict" "$column" ;;
  esac
  outcome="$added new, $changed changed, $deleted deleted$how"
  ((older == 0)) || outcome+="; $older left out, being no newer than the history"
  ((missed == 0)) || outcome+="; $missed are older than the overlap and were never loaded: run with --full"

  local appended=$((added + changed + deleted))
  if ((appended > 0 && appended * 10 >= live - added + deleted)); then
    target_sql <<<"$statistics_sql" >/dev/null || refuse "loaded $outcome, but its statistics were not refreshed"
  fi
  ((missed == 0))
}

{% include "feed.sh" %}


verify() {
  local verdict source_rows source_sum view_rows view_sum column
  run_on_extract compare.sql
  read -r _ verdict source_rows source_sum view_rows view_sum column <<<"$answer"
  [[ $verdict == compared ]] || refuse_staging "$verdict" "$column"
  if [[ $source_rows != "$view_rows" ]]; then
    outcome="DIFFERS: row count $source_rows in the source, $view_rows in the view"
    exit 1
  elif [[ $source_sum != "$view_sum" ]]; then
    outcome="DIFFERS: checksum $source_sum in the source, $view_sum in the view"
    exit 1
  fi
  outcome="equal, row count $source_rows"
}

refuse_staging() {
  [[ $1 != unfit ]] || refuse "a value of $2 does not fit its type in the warehouse"
  refuse 'the warehouse did not see all the staged rows'
}

outcome='FAILED: stopped' has_passed=false extract_file=extract.sql
last_load=0 live_rows=0 since=- position=- row_position=0 change_table=''
exec 3>&2 2>"$scratch/errors"
trap report EXIT
case $action:$mode in
  load:feed) load_feed ;;
  load:*) load ;;
  verify:*) verify ;;
esac
has_passed=true
