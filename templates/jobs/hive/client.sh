client_help() {
  cat <<'HELP'
BEELINE_URL is the JDBC URL of the warehouse, unless beeline has one of its own.
LASTROW_TARGET_USER and LASTROW_TARGET_PASSWORD are the login.
HELP
}

check_client() {
  need beeline
  local url=${BEELINE_URL-}
  [[ ${url,,} != *[\;?]password=* ]] || fail 'BEELINE_URL holds a password: move it to LASTROW_TARGET_PASSWORD'
}

# From a file, since beeline goes on after an error in piped input.
run_script() {
  local options=(--silent=true --showHeader=false --outputformat=tsv2 --force=false)
  [[ -z ${BEELINE_URL-} ]] || options+=(-u "$BEELINE_URL")
  [[ -z ${LASTROW_TARGET_USER-} ]] || options+=(-n "$LASTROW_TARGET_USER")
  [[ -z ${LASTROW_TARGET_PASSWORD-} ]] || options+=(-w /dev/fd/4)
  beeline "${target_options[@]}" "${options[@]}" -f "$1" 4< <(printf %s "${LASTROW_TARGET_PASSWORD-}")
}

{% include "lines.sh" %}
