# shellcheck shell=bash disable=SC2154,SC2034 # shares its variables with table.sh
# How Sqoop reaches MySQL or MariaDB.

percent_encoded() { printf %s "$1" | od -An -v -tx1 | tr -d '\n' | tr ' ' %; }

server_url() {
  local host=$LASTROW_SOURCE_HOST path=$database tls
  [[ $host != /* ]] || refuse 'Sqoop cannot use a socket: set LASTROW_SOURCE_HOST'
  [[ $host != *:* ]] || host=[$host]
  [[ $path != *[!a-zA-Z0-9_-]* ]] || path=$(percent_encoded "$path")
  # Connector/J 8 reads sslMode, and 5 reads the others.
  case $(tls_mode) in
    disabled) tls='sslMode=DISABLED&useSSL=false' ;;
    preferred) tls='sslMode=PREFERRED' ;;
    required) tls='sslMode=REQUIRED&useSSL=true&requireSSL=true&verifyServerCertificate=false' ;;
    verify_ca) tls='sslMode=VERIFY_CA&useSSL=true&requireSSL=true&verifyServerCertificate=true' ;;
    verify_identity) tls='sslMode=VERIFY_IDENTITY&useSSL=true&requireSSL=true&verifyServerCertificate=true' ;;
    *) refuse "MySQL has no TLS mode called $LASTROW_SOURCE_TLS" ;;
  esac
  url="jdbc:mysql://$host:${LASTROW_SOURCE_PORT:-3306}/$path?$tls"
}

# The query needs backslash escapes, whatever the server's own mode.
complete_connection() {
  arguments+=("${source_options[@]}")
  [[ $url == *\?* ]] && url+='&' || url+='?'
  url+=characterEncoding=UTF-8
  case $url in
    *sessionVariables=*) url=${url/sessionVariables=/"sessionVariables=sql_mode='',"} ;;
    *) url+="&sessionVariables=sql_mode=''" ;;
  esac
}
