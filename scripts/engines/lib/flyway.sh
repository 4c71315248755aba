# shellcheck shell=bash disable=SC2034 # engine reads the settings
# Flyway with its PostgreSQL module. There is no server. Maven Central lacks modules that Flyway's
# own command line needs, so flyway/RunFlyway.java passes the arguments to flyway-core.
FLYWAY=13.13.0 DRIVER=42.7.15 JDK=25.0.2
VERSION="flyway=$FLYWAY postgresql=$DRIVER openjdk=$JDK $(cksum <"$LIB/flyway/RunFlyway.java")"
PORT=

do_install() {
  conda_install "$DIR/java" "openjdk=$JDK"
  maven_install "$DIR/jars" "org.flywaydb:flyway-database-postgresql:$FLYWAY" "org.postgresql:postgresql:$DRIVER" \
    tools.jackson.core:jackson-databind:3.1.8
  "$DIR/java/bin/javac" -proc:none -cp "$DIR/jars/*" -d "$DIR/classes" "$LIB/flyway/RunFlyway.java"
}

do_client() {
  "$DIR/java/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "$DIR/classes:$DIR/jars/*" RunFlyway "$@"
}

do_sql() { die "flyway has no SQL prompt; use: engine client flyway"; }
