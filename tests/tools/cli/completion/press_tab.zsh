# Usage: zsh -f press_tab.zsh SETUP SHELL ARGUMENT... <LINES
#
# Runs an interactive shell on a terminal. For each line of stdin, it types the
# line and a tab, and prints the words that the shell then has, with | between.
zmodload zsh/zpty || exit
zpty shell ${(q)@[2,-1]}

# Input waits for the prompt, before which the terminal itself would edit it.
await_prompt() { zpty -r -m shell output '*<ready>*' || { print -r -- $output; exit 1 } }

zpty -w shell "$1; show() { local IFS='|'; printf '<%s>\n' \"words:\$*\"; }; PS1='<rea''dy>'"
await_prompt
while IFS= read -r line; do
  zpty -w -n shell "$line"$'\t\C-ashow \r'
  zpty -r -m shell output $'*<words:*>\r\n*' || exit
  print -r -- "${${output##*<words:}%%>*}"
  await_prompt
done
zpty -d shell
