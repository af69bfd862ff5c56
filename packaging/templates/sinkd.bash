# Completes sinkd's command line in bash.

_sinkd() {
  local -A commands=(
@COMMANDS@
  ) options=(
@OPTIONS@
  ) values=(
@VALUES@
  ) takes_job=(
@TAKES_JOB@
  )
  local typed=$2 previous=$3 at=sinkd word words
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ " ${commands[$at]} " != *" $word "* ]] || at+=" $word"
  done

  if [[ -n ${values[$at $previous]-} ]]; then
    case ${values[$at $previous]} in
      FILE) compopt -o default ;;
      DIR) compopt -o dirnames ;;
    esac
    return
  elif [[ $typed == -* ]]; then
    words=${options[$at]}
  elif [[ -n ${takes_job[$at]-} ]]; then
    words=$(@LIST_JOBS@)
  else
    words=${commands[$at]}
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

complete -F _sinkd sinkd
