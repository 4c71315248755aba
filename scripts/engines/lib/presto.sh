# shellcheck shell=bash disable=SC2034 # java.sh reads the settings
# One PrestoDB node, with a hive catalog on a file metastore.
VERSION=presto-server=0.284
PORT=${ENGINES_PRESTO_PORT:-25090}
PRESTO=$DIR/env/opt/presto-server
source "$LIB/trino-cli.sh"
CLIENT_MAIN_CLASS=com.facebook.presto.cli.Presto
CLIENT_ADAPTER=PrestoClient

do_install() {
  conda_install "$DIR/env" "$VERSION"
  find "$PRESTO/plugin" -mindepth 1 -maxdepth 1 ! -name hive-hadoop2 -exec rm -rf {} +
}

do_install_jars() { maven_install "$DIR/cli" --exclude '*:*' com.facebook.presto:presto-cli:0.287:executable; }

do_start() {
  local etc=$DATA/etc
  mkdir -p "$etc/catalog" "$DATA/hive" "$DATA/tmp"
  printf '%s\n' coordinator=true "http-server.http.port=$PORT" http-server.log.enabled=false \
    discovery-server.enabled=true "discovery.uri=http://127.0.0.1:$PORT" node.environment=test \
    node.id=test node.bind-ip=127.0.0.1 node.internal-address=127.0.0.1 \
    "plugin.dir=$PRESTO/plugin" task.concurrency=2 >"$etc/config.properties"
  printf '%s\n' connector.name=hive-hadoop2 hive.metastore=file \
    hive.allow-{drop-table,rename-table,add-column}=true \
    "hive.metastore.catalog.dir=file://$DATA/hive" \
    "hive.temporary-staging-directory-path=$DATA/tmp/staging" >"$etc/catalog/hive.properties"
  ulimit -n "$(ulimit -Hn)"
  # Presto has no setting for the address of its Thrift and JMX servers.
  cc -shared -fPIC -o "$DIR/bind_loopback.so" "$LIB/presto/bind_loopback.c"
  LD_PRELOAD=$DIR/bind_loopback.so daemon "$JAVA" -Djava.net.preferIPv4Stack=true \
    -Xmx2g -XX:+UseG1GC -XX:TieredStopAtLevel=1 \
    -XX:ReservedCodeCacheSize=256m -Duser.timezone=UTC -Dfile.encoding=UTF-8 \
    -Djava.io.tmpdir="$DATA/tmp" -Dconfig="$etc/config.properties" -cp "$PRESTO/lib/*" \
    com.facebook.presto.server.PrestoServer
}

# shellcheck disable=SC2119 # do_sql needs no arguments
is_ready() {
  port_open && grep -q 'SERVER STARTED' "$DIR/log" &&
    do_sql <<<'SELECT count(*) FROM system.runtime.nodes' >/dev/null 2>&1
}
