# shellcheck shell=bash disable=SC2154,SC2034 # shares its variables with table.sh
# Reads MySQL or MariaDB with the mysql client.

USUAL_PORT=3306

check_source() {
  need mysql
  tls_options >/dev/null || fail "the mysql client has no TLS mode called $LASTROW_SOURCE_TLS"
}

tls_options() {
  local mode ca_file=$LASTROW_SOURCE_CA_FILE bundle
  mode=$(tls_mode)
  case $mode in
    disabled | preferred | required) ;;
    verify_ca | verify_identity)
      for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem; do
        [[ -n $ca_file || ! -f $bundle ]] || ca_file=$bundle
      done
      ;;
    *) return 1 ;;
  esac
  [[ -z $ca_file ]] || echo "--ssl-ca=$ca_file"
  case $(mysql --version):$mode in
    *MariaDB*:disabled) echo --skip-ssl ;;
    *MariaDB*:preferred) echo --skip-ssl-verify-server-cert ;;
    # Its client insists on TLS only when it also verifies.
    *MariaDB*) printf '%s\n' --ssl --ssl-verify-server-cert ;;
    *) echo "--ssl-mode=$mode" ;;
  esac
}

# source_query FILE: prints its one column as it is, row by row.
source_query() (
  mapfile -t options < <(tls_options)
  case $LASTROW_SOURCE_HOST in
    /*) options+=(--protocol=socket "--socket=$LASTROW_SOURCE_HOST") ;;
    *) options+=(--protocol=tcp "--host=$LASTROW_SOURCE_HOST" "--port=${LASTROW_SOURCE_PORT:-$USUAL_PORT}") ;;
  esac
  [[ -z $LASTROW_SOURCE_USER ]] || options+=("--user=$LASTROW_SOURCE_USER")
  [[ -z ${LASTROW_PASSWORD-} ]] || export MYSQL_PWD=$LASTROW_PASSWORD
  cat - "$1" <<SQL |
SET @local_now = NOW(6);
SET time_zone = '+00:00', sql_mode = '', sql_select_limit = 18446744073709551615, net_write_timeout = 3600;
SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
SET @since = NULLIF('$since', '-');
SQL
    mysql "${source_options[@]}" "${options[@]}" "--database=$database" \
      --batch --raw --quick --skip-column-names --skip-force --skip-reconnect --binary-mode \
      --default-character-set=utf8mb4 --max-allowed-packet=1G
)
