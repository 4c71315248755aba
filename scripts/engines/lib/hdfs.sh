# shellcheck shell=bash
# HDFS: Hadoop's mini cluster. The client is "hdfs dfs", which is the class FsShell.
HADOOP=3.5.0
VERSION=openjdk=21.0.10
PORT=${ENGINES_HDFS_PORT:-25040}
JAVA=$DIR/env/bin/java
source "$LIB/java.sh"

do_install() { conda_install "$DIR/env" "$VERSION"; }

do_install_jars() {
  maven_install "$DIR/jars" org.apache.hadoop:hadoop-client-{minicluster,api,runtime}:$HADOOP \
    org.junit.jupiter:junit-jupiter-api:5.13.4 org.slf4j:slf4j-nop:1.7.36
}

# Maven Central lacks Hadoop's launcher script. "engine bin hdfs" prints the directory of this one.
write_launcher() {
  cat >"$DIR/env/bin/hdfs" <<SCRIPT
#!/usr/bin/env bash
[[ \${1-} == dfs ]] || { echo 'usage: hdfs dfs ARGUMENT...' >&2; exit 2; }
exec ${JAVA@Q} ${JVM_FLAGS[*]} -cp ${DIR@Q}/conf:${DIR@Q}/jars/'*' org.apache.hadoop.fs.FsShell "\${@:2}"
SCRIPT
  chmod +x "$DIR/env/bin/hdfs"
}

do_start() {
  write_launcher
  write_hadoop_configuration core-site.xml "fs.defaultFS=hdfs://127.0.0.1:$PORT"
  compile_java "$DIR/jars/*" "$LIB"/hdfs/*.java
  daemon "$JAVA" "${JVM_FLAGS[@]}" -Xmx512m -cp "$DIR/classes:$DIR/jars/*" StartHdfs "$DATA/dfs" "$PORT"
}

is_ready() { grep -q 'HDFS STARTED' "$DIR/log"; }
do_start_client_server() { :; }

do_client() { "$DIR/env/bin/hdfs" "$@"; }
do_sql() { die 'hdfs runs no SQL; use: engine client hdfs dfs'; }
