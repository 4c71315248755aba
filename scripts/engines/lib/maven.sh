# shellcheck shell=bash
# Installs jars with Maven. An ARTIFACT is GROUP:NAME:VERSION[:CLASSIFIER].

# run_maven ARGUMENT...: runs the mvn on PATH if it is 3.9.7 or later, or else one from conda-forge.
run_maven() {
  local maven=(mvn)
  if [[ $(mvn --help 2>/dev/null) != *--ignore-transitive-repositories* ]]; then
    [[ -x $DIR/maven/bin/mvn ]] || conda_install "$DIR/maven" maven=3.9.16
    maven=(env "JAVA_HOME=${JAVA_HOME:-$DIR/maven/lib/jvm}" "$DIR/maven/bin/mvn")
  fi
  MAVEN_OPTS="${MAVEN_OPTS-} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC" \
    "${maven[@]}" --batch-mode --no-transfer-progress --ignore-transitive-repositories \
    -Daether.dependencyCollector.impl=bf -Daether.dependencyCollector.bf.threads=8 \
    -Daether.connector.basic.threads=8 -Daether.remoteRepositoryFilter.prefixes=false "$@" >"$DIR/maven.log" 2>&1 ||
    { tail -n 20 "$DIR/maven.log" >&2; die "Maven could not install the jars of $NAME; see $DIR/maven.log"; }
}

# maven_install DIRECTORY [--exclude GROUP:NAME]... ARTIFACT...
# Replaces DIRECTORY with the jars of each ARTIFACT and of its runtime dependencies,
# unless the same call has already filled it.
# GROUP and NAME may be *, so --exclude '*:*' installs no dependencies.
maven_install() {
  local directory=$1 request="${*:2}" exclusions='' artifact group artifact_id artifact_version classifier
  [[ $(cat "$directory/installed" 2>/dev/null) != "$request" ]] || return 0
  shift
  while [[ $1 == --exclude ]]; do
    exclusions+="<exclusion><groupId>${2%:*}</groupId><artifactId>${2#*:}</artifactId></exclusion>"
    shift 2
  done
  rm -rf "$directory"
  mkdir -p "$directory"
  {
    echo '<project><modelVersion>4.0.0</modelVersion>'
    echo '<groupId>lastrow</groupId><artifactId>engine</artifactId><version>1</version><dependencies>'
    for artifact; do
      IFS=: read -r group artifact_id artifact_version classifier <<<"$artifact"
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact_id</artifactId>"
      echo "<version>$artifact_version</version>"
      echo "<classifier>$classifier</classifier><exclusions>$exclusions</exclusions></dependency>"
    done
    echo '</dependencies></project>'
  } >"$directory/pom.xml"
  run_maven --file "$directory/pom.xml" -DincludeScope=runtime "-DoutputDirectory=$directory" \
    org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies
  echo "$request" >"$directory/installed"
}
