# shellcheck shell=bash
# Completion of jfrw for bash. The command itself knows the candidates.

_jfrw() {
  local words=("${COMP_WORDS[@]:1:COMP_CWORD}") kind start line
  # Bash makes a word of the "=" in "--flag=value".
  if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
    words+=("")
  else
    words[COMP_CWORD - 1]=$2
  fi
  COMPREPLY=()
  {
    read -r kind start
    while IFS= read -r line; do COMPREPLY+=("${line%%$'\t'*}"); done
  } < <("${1/#\~\//$HOME/}" --complete "${words[@]}" 2>/dev/null)

  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    command)
      if declare -F _command_offset >/dev/null; then
        _command_offset $((start + 1)) # From the bash-completion package.
      elif ((COMP_CWORD == start + 1)) && [[ $2 != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
      else
        compopt -o default
      fi
      ;;
  esac
}

complete -F _jfrw jfrw
