# shellcheck shell=bash disable=SC2154,SC2034 # shares its variables with table.sh
# Reads SQL Server with Microsoft's bcp, or with FreeTDS's tsql if LASTROW_SOURCE_CLIENT names it.

USUAL_PORT=1433
CLIENT=${LASTROW_SOURCE_CLIENT:-bcp}

check_source() {
  need "$CLIENT"
  need iconv
  case $(tls_mode) in
    disabled | preferred | required | verify_ca | verify_identity | strict) ;;
    *) fail "there is no TLS mode called $LASTROW_SOURCE_TLS" ;;
  esac
}

# Both clients read the password from standard input. UTF-16 passes through no code page.
with_bcp() {
  local options=(-T)
  [[ -z $LASTROW_SOURCE_USER ]] || options=(-U "$LASTROW_SOURCE_USER")
  case $(tls_mode) in
    disabled | preferred) options+=(-Yo -u) ;;
    required) options+=(-Ym -u) ;;
    strict) options+=(-Ys) ;;
    *) options+=(-Ym) ;;
  esac
  [[ -z $LASTROW_SOURCE_CA_FILE ]] || export SSL_CERT_FILE=$LASTROW_SOURCE_CA_FILE
  local file=$scratch/copied
  "$CLIENT" "$1" queryout "$file" -w -S "$LASTROW_SOURCE_HOST${LASTROW_SOURCE_PORT:+,$LASTROW_SOURCE_PORT}" \
    -d "$database" "${options[@]}" "${source_options[@]}" >&2 &&
    iconv -f UTF-16LE -t UTF-8 "$file" | LC_ALL=C sed $'1s/^\357\273\277//; s/\r$//' && rm -- "$file"
}

with_tsql() {
  {
    printf '%s\n' '[source]' "host = ${LASTROW_SOURCE_HOST%%\\*}" 'client charset = UTF-8' 'tds version = 7.4' \
      'text size = 2147483647'
    case $LASTROW_SOURCE_HOST:$LASTROW_SOURCE_PORT in
      *\\*:) echo "instance = ${LASTROW_SOURCE_HOST#*\\}" ;;
      *) echo "port = ${LASTROW_SOURCE_PORT:-$USUAL_PORT}" ;;
    esac
    case $(tls_mode) in
      disabled) echo 'encryption = off' ;;
      preferred) echo 'encryption = request' ;;
      required) echo 'encryption = require' ;;
      *) printf '%s\n' 'encryption = require' "ca file = ${LASTROW_SOURCE_CA_FILE:-system}" ;;
    esac
  } >"$scratch/freetds.conf"
  # Its exit status does not show that a query failed.
  { cat; printf '%s\ngo\n' "$1"; } | FREETDSCONF=$scratch/freetds.conf "$CLIENT" -S source -D "$database" \
    -U "$LASTROW_SOURCE_USER" -P - -J UTF-8 -o fhq "${source_options[@]}" &&
    ! grep -aqE '^(Error [0-9]|Msg [0-9]+ \(severity (1[1-9]|2[0-9]))' "$scratch/progress"
}

# source_query FILE: prints its one column, row by row.
source_query() (
  query="SET NOCOUNT ON;
IF EXISTS (SELECT 1 FROM sys.databases WHERE database_id = DB_ID() AND snapshot_isolation_state = 1)
    SET TRANSACTION ISOLATION LEVEL SNAPSHOT;
DECLARE @since varchar(70) = NULLIF('$since', '-'), @until varchar(70) = NULLIF('$position', '-');"
  if [[ $mode == cdc && $1 == */extract_changes.sql ]]; then
    query+=$'\n'"WITH lastrow_captured AS (SELECT * FROM cdc.$change_table)"
  fi
  query+=$'\n'$(<"$1")
  copy=with_bcp
  [[ ${CLIENT##*/} != tsql ]] || copy=with_tsql
  # What they print is progress, unless they fail.
  if ! printf '%s\n' "${LASTROW_PASSWORD-}" | "$copy" "$query" 2>"$scratch/progress"; then
    grep -av -e 'rows successfully bulk-copied' -e '^Starting copy' -e '^Changed database context' "$scratch/progress" >&2
    exit 1
  fi
)
