#!/usr/bin/env bash
# Moves the files that each dimension's last load has read, and no others, to its archive.
exec "$BASH" "$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")/load.sh" --archive "$@"
