# shellcheck shell=bash
# Shared by mysql and mariadb: both are reached as root with the client in $CLIENT.

do_client() {
  "$CLIENT" --no-defaults -h 127.0.0.1 -P "$PORT" -u root --default-character-set=utf8mb4 "$@"
}

do_sql() { do_client --batch --raw --skip-column-names "$@"; }

is_ready() { do_client -e 'SELECT 1' >/dev/null 2>&1; }
