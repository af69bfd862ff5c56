# shellcheck shell=bash
# What every script here starts with.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sinkd
export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache}
# shellcheck disable=SC2034  # for the scripts that read this one
mysql_releases=(8.4.2 9.6.0)

say() {
  printf '==> %s\n' "$*" >&2
}

# Prints the calling script's opening comment, and exits with the given status.
usage() {
  sed -n '2,/^$/s/^# \?//p' "$0" >&$(($1 == 0 ? 1 : 2))
  exit "$1"
}

# configure KIND OPTION...: sets up build/KIND, and keeps other scripts out of it until we end.
configure() {
  mkdir -p "$root/build/$1"
  exec 9>"$root/build/$1/.lock"
  flock 9
  cmake -S "$root" -B "$root/build/$1" -G Ninja \
    -DCMAKE_PREFIX_PATH="$cache/rdkafka;$cache/arrow" "${@:2}" >/dev/null
}

# Becomes the project's Python, with the packages under tests/ importable.
exec_python() {
  PYTHONPATH=$root/tests:$root/tests/e2e exec "$cache/python/bin/python" -P "$@"
}

case ${1:-} in -h | --help) usage 0 ;; esac
