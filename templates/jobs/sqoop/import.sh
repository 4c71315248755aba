# shellcheck shell=bash disable=SC2154 # shares its variables with table.sh
# Runs a table's saved job into _incoming, and then moves its files to where Hive reads them.

# Sqoop leaves generated code in the current folder, and reads an options file in Java's default encoding.
sqoop_job() (
  cd "$scratch" || exit
  export HADOOP_CLIENT_OPTS="${HADOOP_CLIENT_OPTS-} -Dfile.encoding=UTF-8"
  sqoop job ${metastore:+--meta-connect "$metastore"} "$@" </dev/null
)

# Sets `arguments`, and `job_name` by a digest of them: another query must read the table anew.
define_job() {
  local url=${connect//'{database}'/"$database"} as_text digest
  if [[ -z $connect ]]; then
    [[ -n $LASTROW_SOURCE_HOST ]] || refuse 'set LASTROW_SOURCE_HOST: the jobs were written without a server'
    [[ -n $database ]] || refuse 'set LASTROW_SOURCE_DATABASE: the schema names no database'
    server_url
  fi
  arguments=()
  complete_connection
  as_text=lastrow_check=String,lastrow_split=String$(seq -f ,f%g=String "$field_count" | tr -d '\n')
  arguments+=(
    --connect "$url" --target-dir "$incoming"
    --as-textfile --fields-terminated-by '\t' --lines-terminated-by '\n'
    --null-string '\\N' --null-non-string '\\N' --map-column-java "$as_text"
  )
  [[ -z $LASTROW_SOURCE_USER ]] || arguments+=(--username "$LASTROW_SOURCE_USER")
  [[ -z $password_file ]] || arguments+=(--password-file "$password_file")
  ! $can_split || arguments+=(--split-by lastrow_split)
  case $mode in
    full) arguments+=(--delete-target-dir) ;;
    *) arguments+=(--incremental "$mode" --check-column lastrow_check --append) ;;
  esac
  # In a file, since a wide table's query is too long for an argument.
  { echo --query; sed -e '/^ *--/d' -e 's/^ *//' "$folder/extract.sql" | tr -s '\r\n' '\n' | tr '\n' ' '; echo; } >"$scratch/query"
  digest=$(printf '%s\n' "${state[began]}" "${arguments[@]}" | cat - "$scratch/query" | sha256sum)
  job_name=${id//[!a-z0-9]/_}
  job_name=lastrow_${job_name:0:43}_${digest:0:12}
}

# A row can be committed after a later one has been imported, so each run starts a little way back.
earlier() {
  case $mode in
    lastmodified) date -u -d "$1 UTC - $overlap seconds" '+%F %T' ;;
    *) if [[ $1 =~ ^-?[0-9]{1,18}$ ]]; then echo $(($1 - overlap)); else echo "$1"; fi ;;
  esac
}

run_job() {
  local arguments job_name last='' overrides=(--num-mappers "$mappers")
  define_job
  if sqoop_job --show "$job_name" >"$scratch/job" 2>/dev/null; then
    last=$(sed -n 's/^incremental\.last\.value = //p' "$scratch/job")
  else
    sqoop_job --create "$job_name" -- import "${arguments[@]}" "${overrides[@]}" --options-file "$scratch/query" >&2 ||
      refuse "Sqoop could not save the job $job_name"
  fi
  [[ -z $last ]] || overrides+=(--last-value "$(earlier "$last")")
  sqoop_job --exec "$job_name" -- "${overrides[@]}" >&2 || refuse "the Sqoop job $job_name failed"
}

# publish PREFIX: what a stopped incremental run left goes with the new files, and sorts before them.
publish() {
  local file size
  dfs -mkdir -p "$incoming"
  list "$incoming" "$scratch/incoming"
  while IFS=$'\t' read -r -u 6 file size _; do
    if [[ $file == part-* ]] && ((size > 0)); then
      dfs -mv "$incoming/$file" "$own_folder/$1-$file"
      bytes=$((bytes + size))
    fi
  done 6<"$scratch/incoming"
  dfs -rm -r -skipTrash "$incoming" >/dev/null
}

import() {
  local incoming=$own_folder/_incoming prefix bytes=0
  command -v sqoop >/dev/null || refuse 'sqoop is not on the PATH'
  if is_set full && $takes_full_imports && [[ $mode != full ]]; then
    # Rows that a stopped run left must not follow a full import that lacks them.
    publish "$(stamp)"
    mode=full
  fi
  prefix=$(stamp)
  [[ $mode != full ]] || prefix+=-full incoming+=_full
  run_job
  publish "$prefix"
  # Only now does a row that these files lack count as deleted.
  [[ $mode != full ]] || dfs -put - "$own_folder/$prefix" <<<whole
  say "imported $(counted "$bytes" byte) ($mode)"
}
