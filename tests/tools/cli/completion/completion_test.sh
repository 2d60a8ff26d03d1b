#!/usr/bin/env bash
# Presses tab in a real bash and a real zsh.
set -euo pipefail

runfiles=$PWD
zsh=$(<../zsh/prefix)/bin/zsh
java=$(<../jdk17/home)/bin/java
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd -- "$work"
export HOME=$work PATH=$runfiles/tools/cli:$PATH TERM=dumb INPUTRC=/dev/null
mkdir functions chunks
cp "$runfiles/tools/cli/completion/jfrw.zsh" functions/_jfrw
touch 'my app.jfr' before.jfr chunky.txt gc.jfc

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Usage: start_jvm NAME. It runs as the source file NAME.java, and ends with us.
start_jvm() {
  local input
  echo 'class A { public static void main(String[] a) throws Exception {
    System.out.println(); System.in.read(); } }' >"functions/$1.java"
  rm -f in out
  mkfifo in out
  "$java" -XX:TieredStopAtLevel=1 "functions/$1.java" <in >out &
  pid=$!
  # shellcheck disable=SC2034 # The descriptor only has to stay open.
  exec {input}>in
  read -r _ <out
}
# shellcheck disable=SC2016 # The name must stay text.
start_jvm 'Odd$(touch ran)'
name=Shop${work##*.}
start_jvm "$name"

# What is typed before the tab, and the words after it.
cases=(
  'jfrw fla' 'jfrw|flame'
  'jfrw help rec' 'jfrw|help|record'
  'jfrw record --dur' 'jfrw|record|--duration'
  'jfrw record --meml' 'jfrw|record|--memlimit'
  'jfrw record --minw' 'jfrw|record|--minwidth'
  'jfrw start --minw' 'jfrw|start|--minw'
  'jfrw report --slow' 'jfrw|report|--slower-than'
  'jfrw cut --dr' 'jfrw|cut|--drop'
  'jfrw flame --view w' 'jfrw|flame|--view|wall'
  'jfrw report --view=nativel' 'jfrw|report|--view=nativeleak'
  'jfrw record --event al' 'jfrw|record|--event|alloc'
  'jfrw start -e cpu,lo' 'jfrw|start|-e|cpu,lock'
  'jfrw -d 30 -o fl' 'jfrw|-d|30|-o|flamegraph'
  'jfrw record --clock b' 'jfrw|record|--clock|boottime'
  'jfrw record --jfrsync g' 'jfrw|record|--jfrsync|gc.jfc'
  'jfrw record -d be' 'jfrw|record|-d|be'
  'jfrw report my' 'jfrw|report|my app.jfr'
  'jfrw report my\ a' 'jfrw|report|my app.jfr'
  'jfrw flame a.jfr --output=be' 'jfrw|flame|a.jfr|--output=before.jfr'
  'jfrw stop -f be' 'jfrw|stop|-f|before.jfr'
  'jfrw stop be' 'jfrw|stop|be'
  'jfrw start --repository chu' 'jfrw|start|--repository|chunks'
  'jfrw record -- mkfif' 'jfrw|record|--|mkfifo'
  'jfrw record -- cat be' 'jfrw|record|--|cat|before.jfr'
  "jfrw record --lock ${name%??}" "jfrw|record|--lock|$name.java"
  'jfrw status Odd' 'jfrw|status|Odd'
)

# Usage: check SETUP SHELL ARGUMENT...
check() {
  local i
  for ((i = 0; i < ${#cases[@]}; i += 2)); do echo "${cases[i]}"; done >typed
  for ((i = 1; i < ${#cases[@]}; i += 2)); do echo "${cases[i]}"; done >expected
  # The shells differ in whether a folder keeps its slash.
  "$zsh" -f "$runfiles/tests/tools/cli/completion/press_tab.zsh" "$@" <typed |
    sed 's,/$,,' | diff expected - || fail "$2 completes otherwise, above"
}

jfrw --complete status "" >offered
grep -qx "$pid"$'\t'"functions/$name.java" offered || fail "$pid is not offered"
# The other JVM's threads took the ids between the two, so this start is unique
# unless a JVM that is not ours shares it.
if [[ $(cut -f1 offered | grep -c "^${pid%?}") == 1 ]]; then
  cases+=("jfrw status ${pid%?}" "jfrw|status|$pid")
fi

check "source '$runfiles/tools/cli/completion/bash.sh'" bash --norc -i
# shellcheck disable=SC2016 # zsh expands it.
check 'bindkey -e; fpath=(~/functions $fpath); autoload compinit; compinit -u' "$zsh" -f -i
[[ ! -e ran ]] || fail "a JVM's name was run"

# Each flag that a command's help names is offered.
for command in $(jfrw --complete "" | sed 1d | cut -f1); do
  jfrw --complete "$command" - | cut -f1 >offered
  for flag in $(jfrw "$command" --help | grep '^  -' | sed -E 's/^  //; s/  .*//' |
    grep -oE -- '(^| )--?[A-Za-z][a-z-]*'); do
    grep -qx -- "$flag" offered || fail "$command does not offer $flag"
  done
done
