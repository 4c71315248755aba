# shellcheck shell=bash disable=SC2034 # java.sh reads the settings
# Shared by trino and presto, whose command-line clients take the same options.
source "$LIB/java.sh"
JAVA=$DIR/env/bin/java
CLIENT_CLASSPATH="$DIR/cli/*"
CLIENT_ARGUMENTS=(--server "http://127.0.0.1:$PORT")

# The client rejects a last statement that has no semicolon.
do_sql() {
  { cat; printf '\n;\n'; } |
    do_client --user test --catalog hive --schema default --output-format JSON "$@" -f /dev/stdin |
    python3 "$LIB/json_to_tsv.py"
}
