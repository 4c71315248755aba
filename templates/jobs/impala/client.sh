client_help() {
  cat <<'HELP'
impala-shell finds the warehouse by ~/.impalarc, or by IMPALA_HOST. LASTROW_TARGET_USER and
LASTROW_TARGET_PASSWORD are an LDAP login, over TLS unless LASTROW_TARGET_OPTIONS has
--auth_creds_ok_in_clear.
HELP
}

check_client() { need impala-shell; }

run_script() {
  local options=(--quiet --delimited)
  [[ -z ${IMPALA_HOST-} ]] || options+=("--impalad=$IMPALA_HOST")
  [[ -z ${LASTROW_TARGET_USER-} ]] || options+=("--user=$LASTROW_TARGET_USER")
  if [[ -n ${LASTROW_TARGET_PASSWORD-} ]]; then
    # impala-shell runs the command without a shell, and keeps a trailing newline.
    options+=(--ldap "--ldap_password_cmd=sh -c 'printf %s \"\$LASTROW_TARGET_PASSWORD\"'")
    [[ " ${target_options[*]} " == *' --auth_creds_ok_in_clear '* ]] || options+=(--ssl)
  fi
  impala-shell "${target_options[@]}" "${options[@]}" "--query_file=$1"
}

{% include "lines.sh" %}
