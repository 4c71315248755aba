# shellcheck shell=bash disable=SC2034 # engine reads the settings
# Apache Hive 2.3.7 (its own parser, planner and local MapReduce) behind HiveServer2.
# The jars come from pyspark 3.0.1, whose Thrift server jar still holds the classes
# that pass a statement to Hive's Driver (3.5 has dropped them). Spark does not run.
SPARK=3.0.1 JDK=8.0.472
VERSION="pyspark=$SPARK openjdk=$JDK"
PORT=${ENGINES_HIVE2_PORT:-25012}
source "$LIB/beeline.sh"

do_install() {
  conda_install "$DIR/java" "openjdk=$JDK"
  install_pyspark_jars "$SPARK" "$JARS"
}

do_start() {
  # Calcite is not among the jars, and there is no hadoop launcher for child JVMs.
  # Map-side aggregation breaks column statistics with this hive-storage-api version.
  write_hive_site hive.cbo.enable=false hive.optimize.point.lookup=false hive.map.aggr=false \
    mapreduce.framework.name=local hive.exec.submit.local.task.via.child=false \
    hive.auto.convert.join=false hive.exec.counters.pull.interval=20 \
    "mapreduce.jobtracker.staging.root.dir=$DATA/tmp/staging" mapreduce.task.io.sort.mb=8
  printf '%s\n' log4j.rootLogger=WARN,err log4j.appender.err=org.apache.log4j.ConsoleAppender \
    log4j.appender.err.target=System.err log4j.appender.err.layout=org.apache.log4j.SimpleLayout \
    >"$DIR/conf/log4j.properties"
  compile_java "$JARS/*" "$LIB"/hive2/*.java
  daemon "$JAVA" "${JVM_FLAGS[@]}" -Xmx2g -Djava.io.tmpdir="$DATA/tmp" \
    -Dderby.system.durability=test -cp "$DIR/conf:$DIR/classes:$JARS/*" StartHive
}
