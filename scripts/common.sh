# shellcheck shell=bash
# What every script here starts with.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sinkd
export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache}

say() {
  printf '==> %s\n' "$*" >&2
}

# Prints the calling script's opening comment, and exits with the given status.
usage() {
  sed -n '2,/^$/s/^# \?//p' "$0" >&$(($1 == 0 ? 1 : 2))
  exit "$1"
}

# Becomes the project's Python, with the packages under tests/ importable.
exec_python() {
  PYTHONPATH=$root/tests exec "$cache/python/bin/python" "$@"
}

case ${1:-} in -h | --help) usage 0 ;; esac
