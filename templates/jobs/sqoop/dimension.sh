# shellcheck shell=bash disable=SC2154 # shares its variables with table.sh
# Loads a dimension, and archives its files. _loaded lists those that the last load has read.

# A file that arrives during the load is not on the list, so it stays for the next one.
load_dimension() {
  # What a stopped archive left could look like a whole import.
  archive
  dfs -mkdir -p "$files_folder"
  list "$files_folder" "$scratch/listed"
  # Left out: what Hive passes over, what is half written, and a full import that has no mark yet.
  LC_ALL=C awk -F '\t' '
    BEGIN { last_mark = "0" }
    NR == FNR { if ($1 ~ /-full$/) last_mark = $1; next }
    $1 ~ /^[_.]|\._COPYING_$/ || ($1 ~ /-full-part-/ && $1 > last_mark "~") { next }
    { print }' "$scratch/listed" "$scratch/listed" >"$scratch/loaded"
  target_sql <"$folder/load.sql" >/dev/null || refuse 'Hive gave an error in load.sql'
  say "loaded $(counted $(($(wc -l <"$scratch/loaded"))) file)"
  if ((reject_count > 0)); then
    # Archiving would remove the rejects from their view, and only whole batches keep the files in order.
    say 'no file is archived until the rejected lines are corrected or removed'
  elif [[ -s $scratch/loaded ]]; then
    dfs -put - "$own_folder/_loaded" <"$scratch/loaded"
  fi
}

# Sqoop uses a name again once its folder is empty, so the size and time must match too.
# Files go in order: the mark of a full import first, and never a newer file before an older one.
archive() {
  local paths=() count=0 file destination
  list "$own_folder" "$scratch/own"
  has_own_file _loaded || return 0
  dfs -cat "$own_folder/_loaded" >"$scratch/loaded"
  list "$files_folder" "$scratch/listed"
  while IFS=$'\t' read -r file _; do
    paths+=("$files_folder/$file") count=$((count + 1))
  done < <(grep -xFf "$scratch/loaded" "$scratch/listed")
  if ((count > 0)); then
    destination=$archive_folder/$(stamp)
    dfs -mkdir -p "$destination"
    dfs -mv "${paths[@]}" "$destination"
    say "archived $(counted "$count" file)"
  fi
  dfs -rm -skipTrash "$own_folder/_loaded" >/dev/null
}
