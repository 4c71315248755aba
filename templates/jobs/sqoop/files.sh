# shellcheck shell=bash disable=SC2154 # shares its variables with table.sh
# A table's folder on the cluster. Hive passes over the names in it that start with _ or a dot.

declare -A state=()

dfs() { hdfs dfs "$@" || refuse "hdfs dfs $1 failed"; }

# It sorts as time does, and Hive reads it back out of a file's name.
stamp() { date -u +%Y-%m-%dT%H.%M.%S.%6N; }

# list FOLDER FILE: writes the name, size and time of each file, with tabs between and in order.
list() {
  dfs -ls "$1" >"$scratch/ls"
  sed -nE 's|^-.* ([0-9]+) ([0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:]{5}) .*/([^/]+)$|\3\t\1\t\2|p' "$scratch/ls" |
    LC_ALL=C sort >"$2"
}

has_own_file() { grep -q "^$1"$'\t' "$scratch/own"; }

read_state() {
  local key value
  dfs -mkdir -p "$own_folder"
  list "$own_folder" "$scratch/own"
  touch "$scratch/state"
  if has_own_file _lastrow; then dfs -cat "$own_folder/_lastrow" >"$scratch/state"; fi
  while IFS=$'\t' read -r key value; do state[$key]=$value; done <"$scratch/state"
  # Part of the saved job's name, so that a folder that is emptied is filled from the start.
  [[ -n ${state[began]-} ]] || state[began]=$(stamp)
}

save_state() {
  local key
  for key in "${!state[@]}"; do printf '%s\t%s\n' "$key" "${state[$key]}"; done | LC_ALL=C sort >"$scratch/new_state"
  cmp -s "$scratch/state" "$scratch/new_state" || dfs -put -f - "$own_folder/_lastrow" <"$scratch/new_state"
}

# Refuses to go on if the files so far would be read wrongly.
check_files() {
  local at was stranger
  for ((at = 0; ; at++)); do
    was=${state[field $((at + 1))]-}
    [[ -n $was ]] || break
    [[ $was == "${fields[at]-}" || $was == "${former_fields[at]-}" ]] ||
      refuse "field $((at + 1)) of its files is $was, and would now be ${fields[at]:-missing}: run \`lastrow migrate\` on the source's old schema, and then on the new one"
  done
  if ((at == 0)); then
    stranger=$(grep -Ev -m 1 '^([_.]|[0-9-]{10}T[0-9.]{15}-)' "$scratch/own" | cut -f 1) || true
    [[ -z $stranger ]] || refuse "$own_folder holds $stranger, which another job wrote: give the folder under \`existing\`"
  fi
  for at in "${!fields[@]}"; do state[field $((at + 1))]=${fields[at]}; done
  if ! $takes_full_imports && has_own_file '[0-9T.-]*-full.*'; then
    refuse "$own_folder holds full imports, whose deletes would be lost: set \`sqoop: { hard_deletes: true }\` for the table"
  fi
}
