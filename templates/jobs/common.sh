# shellcheck shell=bash source-path=SCRIPTDIR
# The two clients, and what both need.

# shellcheck source=source.sh
source "$JOBS/lib/source.sh"
# shellcheck source=target.sh
source "$JOBS/lib/target.sh"

read -ra source_options <<<"${LASTROW_SOURCE_OPTIONS-}"
read -ra target_options <<<"${LASTROW_TARGET_OPTIONS-}"

# Unless told otherwise, whatever leaves this machine is encrypted and verified.
tls_mode() {
  case $LASTROW_SOURCE_TLS:${LASTROW_SOURCE_CA_FILE:+ca}:${LASTROW_SOURCE_HOST,,} in
    ::localhost | ::127.[0-9]*.[0-9]*.*[0-9] | ::::1 | ::/*) echo preferred ;;
    :*) echo verify_identity ;;
    *) echo "${LASTROW_SOURCE_TLS,,}" ;;
  esac
}

# A client's complaints, without Java's stack traces and progress notes.
show_errors() {
  tr -d '\0\r' <"$1" | awk '
    /^[ \t]*$/ || /^[ \t]+(at |\.\.\. [0-9]+ more)/ || /^(INFO |SLF4J|log4j)/ { next }
    ++shown <= 12 { print "    " substr($0, 1, 400) }'
}
