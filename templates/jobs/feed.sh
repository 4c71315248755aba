# The warehouse reads a feed's files itself.
load_feed() {
  local counts before skipped after rejected rejects=${rejects-}
  counts=$(target_sql <"$folder/load.sql" | awk '$1 == "lastrow" { printf "%s ", $2 }') ||
    refuse 'the warehouse gave an error'
  read -r before skipped after rejected <<<"$counts"
  outcome="$((after - before)) new or changed"
  ((skipped == 0)) || outcome+=", $skipped skipped because a file with a later name was loaded"
  ((rejected == 0)) || outcome+=", $rejected rejected: see $rejects"
  if ((after > before && (after - before) * 10 >= before)); then
    target_sql <<<"$statistics_sql" >/dev/null || refuse "loaded $outcome, but its statistics were not refreshed"
  fi
}
