#compdef sinkd

_sinkd_jobs() {
  compadd "$@" -- $(@LIST_JOBS@)
}

# Takes the options and the commands of one level, and hands the rest of the line to the next.
_sinkd_level() {
  local at=$1 context state state_descr line
  local -A opt_args
  local -a specifications commands
  case $at in
@LEVELS@
    *) return 1 ;;
  esac
  (($#commands)) && specifications+=('1: :->command' '*:: :->rest')
  _arguments $specifications && return
  case $state in
    command) _describe command commands ;;
    rest) _sinkd_level "$at $line[1]" ;;
  esac
}

_sinkd_level sinkd
