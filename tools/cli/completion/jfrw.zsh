#compdef jfrw
# Completion of jfrw for zsh. The command itself knows the candidates.

local -a typed lines candidates
local line program=${(Q)words[1]/#\~\//$HOME/} result=1

typed=("${(@Q)words[2,CURRENT-1]}")
if (( ! ${typed[(Ie)--]} )) && compset -P 1 '-*='; then
  typed+=("${IPREFIX%=}" '=')
fi
lines=("${(@f)$("$program" --complete "${typed[@]}" "$PREFIX" 2>/dev/null)}")

for line in "${(@)lines[2,-1]}"; do
  candidates+=("${${line%$'\t'}/$'\t'/:}")
done
_describe -t values jfrw candidates && result=0

case $lines[1] in
  files) _files && result=0 ;;
  folders) _files -/ && result=0 ;;
  command\ *)
    local -i skipped=$(( ${lines[1]#* } + 1 ))
    shift $skipped words
    (( CURRENT -= skipped ))
    _normal && result=0
    ;;
esac
return result
