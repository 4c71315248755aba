# shellcheck shell=bash
# MariaDB, unpacked from the distribution's packages without installing them. User root, empty
# password, no default database. Its certificate is for localhost, signed by tls/ca.pem.

# Debian keeps only the newest fixes of a series, so the series is what can be pinned.
VERSION='1:10.11.*'
PORT=${ENGINES_MARIADB_PORT:-25007}
ROOT=$DIR/root
CLIENT=$ROOT/usr/bin/mariadb
export LD_LIBRARY_PATH=$ROOT/usr/lib/x86_64-linux-gnu:$ROOT/lib/x86_64-linux-gnu
source "$LIB/mysql-client.sh"

do_install() {
  local cache=$DIR/download package libraries
  local apt=(apt-get -qq -o "Dir::State::Lists=$cache/lists" -o "Dir::Cache=$cache"
    -o "APT::Sandbox::User=$(id -un)")
  local core=("mariadb-server-core=$VERSION" "mariadb-client-core=$VERSION")
  command -v apt-get >/dev/null || die "apt-get must be on PATH to install $NAME"
  rm -rf "$ROOT" "$cache"
  mkdir -p "$cache/lists/partial" "$cache/archives/partial"
  "${apt[@]}" update >"$DIR/log" 2>&1 || die "could not list the packages; see $DIR/log"
  mapfile -t libraries < <("${apt[@]}" --simulate --no-install-recommends install "${core[@]}" |
    awk '$1 == "Inst" && $2 ~ /^lib/ { print $2 }')
  # mariadb-server is here for its login plugins.
  (cd "$cache" && "${apt[@]}" download "${core[@]}" "mariadb-server=$VERSION" "${libraries[@]}") ||
    die "could not download MariaDB $VERSION"
  for package in "$cache"/*.deb; do dpkg-deb --extract "$package" "$ROOT"; done
  rm -rf "$cache"
}

make_certificates() {
  local request=(openssl req -x509 -days 3650 -nodes -newkey rsa:2048)
  mkdir -p "$DATA/tls" && cd "$DATA/tls" &&
    "${request[@]}" -subj '/CN=Test authority' -keyout ca.key -out ca.pem &&
    "${request[@]}" -subj /CN=localhost -keyout localhost.key -out localhost.pem \
      -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \
      -addext subjectAltName=DNS:localhost
}

initialize() {
  make_certificates &&
    "$ROOT/usr/bin/mariadb-install-db" "$@" --auth-root-authentication-method=normal --skip-test-db
}

do_start() {
  local options=(--no-defaults --user="$(id -un)" --basedir="$ROOT/usr" --datadir="$DATA/db")
  [[ -d $DATA/db ]] || (initialize "${options[@]}") >"$DIR/log" 2>&1 ||
    { rm -rf "$DATA/db"; die "mariadb could not initialize; see $DIR/log"; }
  # The socket path is relative to the data directory: socket paths must be short.
  daemon "$ROOT/usr/sbin/mariadbd" "${options[@]}" --bind-address=127.0.0.1 --port="$PORT" \
    --socket=mysql.sock --default-time-zone=+00:00 --character-set-server=utf8mb4 \
    --innodb-flush-log-at-trx-commit=0 \
    --plugin-dir="$ROOT/usr/lib/mysql/plugin" --plugin-load-add=auth_ed25519 \
    --ssl-ca="$DATA/tls/ca.pem" --ssl-cert="$DATA/tls/localhost.pem" \
    --ssl-key="$DATA/tls/localhost.key"
}
