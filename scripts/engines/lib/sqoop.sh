# shellcheck shell=bash disable=SC2034 # engine reads the settings
# Apache Sqoop 1 with MySQL's JDBC driver, on Hadoop's local job runner. There is no server.
SQOOP=1.4.7 HADOOP=3.5.0 DRIVER=26.10.0 JDK=17.0.18
VERSION="sqoop=$SQOOP hadoop=$HADOOP mysql-connector-j=$DRIVER openjdk=$JDK"
PORT=

do_install() {
  conda_install "$DIR/java" "openjdk=$JDK"
  # Sqoop's POM names artifacts that do not exist, so its libraries are listed here.
  maven_install "$DIR/jars" --exclude '*:*' "org.apache.sqoop:sqoop:$SQOOP:hadoop260" \
    org.apache.hadoop:hadoop-client-{api,runtime}:"$HADOOP" "com.mysql:mysql-connector-j:$DRIVER" \
    hsqldb:hsqldb:1.8.0.10 org.json:json:20260814 org.apache.avro:avro:1.8.1 \
    org.codehaus.jackson:jackson-{core,mapper}-asl:1.9.13 \
    commons-cli:commons-cli:1.2 commons-io:commons-io:1.4 commons-lang:commons-lang:2.6 \
    commons-logging:commons-logging:1.1.1 org.apache.commons:commons-lang3:3.4 \
    org.slf4j:slf4j-{api,reload4j}:1.7.36 ch.qos.reload4j:reload4j:1.2.22
  mkdir -p "$DIR/conf"
  printf '%s\n' log4j.rootLogger=INFO,err log4j.appender.err=org.apache.log4j.ConsoleAppender \
    log4j.appender.err.target=System.err log4j.appender.err.layout=org.apache.log4j.PatternLayout \
    'log4j.appender.err.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n' >"$DIR/conf/log4j.properties"
  # Sqoop puts the class that it generates on the local job's class path only if this is set.
  printf '%s\n' '<configuration><property>' '<name>mapreduce.jobtracker.address</name><value>local</value>' \
    '</property></configuration>' >"$DIR/conf/mapred-site.xml"
}

# Reads HADOOP_CLIENT_OPTS and HADOOP_CONF_DIR, as Hadoop's launcher does.
do_client() {
  local options
  read -ra options <<<"${HADOOP_CLIENT_OPTS-}"
  SQOOP_CONF_DIR=$DIR/conf "$DIR/java/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
    -Duser.home="$DATA" "${options[@]}" -cp "${HADOOP_CONF_DIR:+$HADOOP_CONF_DIR:}$DIR/conf:$DIR/jars/*" \
    org.apache.sqoop.Sqoop "$@"
}

do_sql() { die "sqoop has no SQL prompt; use: engine client sqoop"; }
