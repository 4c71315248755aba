# shellcheck shell=bash
# Where the source is, unless the environment says otherwise.
export LASTROW_SOURCE_HOST=${LASTROW_SOURCE_HOST:-{{ connection.host | shell }}}
export LASTROW_SOURCE_PORT=${LASTROW_SOURCE_PORT:-{{ connection.port | shell }}}
export LASTROW_SOURCE_USER=${LASTROW_SOURCE_USER:-{{ connection.user | shell }}}
export LASTROW_SOURCE_DATABASE=${LASTROW_SOURCE_DATABASE:-{{ connection.database | shell }}}
export LASTROW_SOURCE_TLS=${LASTROW_SOURCE_TLS:-{{ connection.tls | shell }}}
export LASTROW_SOURCE_CA_FILE=${LASTROW_SOURCE_CA_FILE:-{{ connection.ca_file | shell }}}
