# shellcheck shell=bash disable=SC2034 # engine reads the settings
# Shared by the JVM engines. Each sets JAVA, and for its SQL client:
#   CLIENT_CLASSPATH, CLIENT_MAIN_CLASS   the client as its vendor ships it
#   CLIENT_ADAPTER                        the class in clients/ that calls it inside ClientServer
#   CLIENT_ARGUMENTS                      the arguments that connect it
JVM_FLAGS=(-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC
  -Duser.timezone=UTC -Dfile.encoding=UTF-8)
CLIENT_PORT=$((PORT + 100))

# compile_java CLASSPATH FILE...
compile_java() {
  mkdir -p "$DIR/classes"
  "${JAVA}c" -J-XX:TieredStopAtLevel=1 -proc:none -d "$DIR/classes" -cp "$@"
}

# write_hadoop_configuration FILE KEY=VALUE...: write conf/FILE. The last value of a key applies.
write_hadoop_configuration() {
  local setting
  mkdir -p "$DIR/conf"
  {
    echo '<configuration>'
    for setting in "${@:2}"; do
      echo "<property><name>${setting%%=*}</name><value>${setting#*=}</value></property>"
    done
    echo '</configuration>'
  } >"$DIR/conf/$1"
}

do_start_client_server() {
  ! running client.pid || return 0
  ! port_open "$CLIENT_PORT" || die "port $CLIENT_PORT is taken; set ENGINES_${NAME^^}_PORT"
  compile_java "$CLIENT_CLASSPATH" "$LIB"/clients/{ClientServer,"$CLIENT_ADAPTER"}.java
  start_process client.pid client.log "$JAVA" "${JVM_FLAGS[@]}" -Xmx512m -Duser.home="$DATA" \
    -cp "$DIR/classes:$CLIENT_CLASSPATH" ClientServer "$CLIENT_PORT" "$CLIENT_ADAPTER"
  until port_open "$CLIENT_PORT"; do
    running client.pid || die "the client of $NAME did not start; see $DIR/client.log"
    sleep 0.1
  done
}

# A script runs in the long-lived JVM. Anything else may be interactive, and gets a JVM of its own.
do_client() {
  if [[ " $* " == *' -f '* || " $* " == *' --file '* ]]; then
    run_in_client_server "${CLIENT_ARGUMENTS[@]}" "$@"
  else
    "$JAVA" "${JVM_FLAGS[@]}" -Duser.home="$DATA" -cp "$CLIENT_CLASSPATH" "$CLIENT_MAIN_CLASS" \
      "${CLIENT_ARGUMENTS[@]}" "$@"
  fi
}

# Files are copied, because the server cannot open a relative path or a file descriptor.
run_in_client_server() (
  request=$(mktemp -d "$DATA/request.XXXXXX")
  trap 'rm -rf "$request"' EXIT
  while (($# > 0)); do
    printf '%s\0' "$1"
    if [[ $1 == -f || $1 == --file || $1 == -w ]]; then
      cat "$2" >"$request/input$#"
      printf '%s\0' "$request/input$#"
      shift
    fi
    shift
  done >"$request/arguments"
  exec 3<>"/dev/tcp/127.0.0.1/$CLIENT_PORT" || die "the client of $NAME is not running: engine start $NAME"
  echo "$request" >&3
  read -r status <&3 || die "the client of $NAME did not respond; see $DIR/client.log"
  cat "$request/stdout"
  cat "$request/stderr" >&2
  exit "$status"
)
