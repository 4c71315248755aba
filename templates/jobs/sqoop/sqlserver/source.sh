# shellcheck shell=bash disable=SC2154,SC2034 # shares its variables with table.sh
# How Sqoop reaches SQL Server.

server_url() {
  local server=$LASTROW_SOURCE_HOST${LASTROW_SOURCE_PORT:+:$LASTROW_SOURCE_PORT} closing='}' tls
  [[ $LASTROW_SOURCE_HOST != *:* ]] || server=";serverName=$LASTROW_SOURCE_HOST;portNumber=${LASTROW_SOURCE_PORT:-1433}"
  case $(tls_mode) in
    disabled) tls='encrypt=false' ;;
    preferred | required) tls='encrypt=true;trustServerCertificate=true' ;;
    verify_ca | verify_identity) tls='encrypt=true;trustServerCertificate=false' ;;
    strict) tls='encrypt=strict' ;;
    *) refuse "SQL Server has no TLS mode called $LASTROW_SOURCE_TLS" ;;
  esac
  url="jdbc:sqlserver://$server;databaseName={${database//$closing/$closing$closing}};$tls"
}

complete_connection() { arguments+=("${source_options[@]}"); }
