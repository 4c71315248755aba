# shellcheck shell=bash disable=SC2034 # engine reads the settings
# cargo-nextest, the test runner. It is not an engine: only `install` and `bin` apply.
VERSION=0.9.132
PORT=

do_install() {
  if command -v micromamba >/dev/null; then
    conda_install "$DIR/env" "cargo-nextest=$VERSION"
  else
    cargo install --quiet --locked --debug --force --root "$DIR/env" "cargo-nextest@$VERSION" ||
      die "cargo could not build cargo-nextest $VERSION"
  fi
}
