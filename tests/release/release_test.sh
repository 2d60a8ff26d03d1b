#!/usr/bin/env bash
# What a user of release b768ea2 relies on, tried on today's installed tree.
# Never adapt it to a change: see docs/compatibility.md. Set JFRW_PREFIX to try
# another tree, such as that release's own.
set -euo pipefail

runfiles=$PWD
here=$runfiles/tests/release
stored=$here/b768ea2
gcc=("$(<../cc_tools/prefix)/bin/x86_64-conda-linux-gnu-gcc" -specs=builtin.specs -std=c99)
jdk=$(<../jdk25/home)

work=$(mktemp -d)
jvm=
trap '[[ -z $jvm ]] || kill "$jvm" || true; rm -rf -- "$work"' EXIT
cd -- "$work"
prefix=${JFRW_PREFIX:-$work/prefix}
if [[ ! -d $prefix ]]; then
  tar -xpzf "$runfiles/tools/package/jfrw.tar.gz"
  mv jfrw-* "$prefix"
fi
jfrw=$prefix/bin/jfrw
agent=$prefix/lib/libjfrw_agent.so
java=("$jdk/bin/java" -Xshare:auto -XX:TieredStopAtLevel=1 -XX:+EnableDynamicAgentLoading)

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Usage: exits STATUS COMMAND...
exits() {
  local status=0
  "${@:2}" >out 2>err || status=$?
  ((status == $1)) || fail "${*:2} gave $status, not $1: $(cat out err)"
}

# Usage: has FILE TEXT...
has() {
  local text
  for text in "${@:2}"; do
    grep -qF -- "$text" "$1" || fail "no '$text' in: $(cat "$1")"
  done
}

# Usage: collapses_as NAME RECORDING. NAME.cpu and NAME.lock hold the lines.
collapses_as() {
  local view
  for view in cpu lock; do
    exits 0 "$jfrw" flame "$2" --collapsed --view "$view" -o -
    diff out "$stored/$1.$view" || fail "the $view stacks of $2 have changed"
  done
}

test_installed_tree() {
  local file
  for file in bin/jfrw include/jfrw/jfrw.h lib/libjfrw.{a,so,so.0} \
    lib/libjfrw_{agent,preload}.so lib/pkgconfig/jfrw.pc \
    lib/cmake/jfrw/jfrw-config{,-version}.cmake; do
    [[ -s $prefix/$file ]] || fail "$file is not installed"
  done
}

test_c_program() {
  local link=("-L$prefix/lib" -ljfrw "-Wl,-rpath,$prefix/lib") program output
  "${gcc[@]}" -Wall -Werror -I"$runfiles" "$here/client.c" "${link[@]}" -o old
  "${gcc[@]}" -Wall -Werror -I"$prefix/include" -DWITH_INSTALLED_HEADER \
    "$here/client.c" "${link[@]}" -o rebuilt
  for program in old rebuilt; do
    for output in file:a.jfr file:a.jfr.zst stream:s.jfr callback:c.jfr; do
      exits 0 "./$program" "${output%:*}" "${output#*:}"
      collapses_as client "${output#*:}"
    done
    exits 0 "./$program" repository "$program.chunks"
    cat "$program.chunks"/*.jfr >joined.jfr
    collapses_as client joined.jfr
    exits 0 "./$program" sampled sampled.jfr
    exits 0 "$jfrw" flame dump.jfr --collapsed -o -
    has out profile_self
  done
  exits 0 "$jdk/bin/jfr" print --events app.Request a.jfr
  has out 'duration = 3.00 ms' 'ok = true' 'status = 404' 'queued = 7.00 ms' \
    'size = 2.0 kB' 'load = 50.00%' 'score = 2.25' 'path = "/index"' \
    'verb = "GET"' 'handler = app.Index' 'peer = "peer"' 'eventThread = "worker"'
}

test_cpp_program() {
  mkdir cpp
  exits 0 "$here/client" cpp
  exits 0 "$jdk/bin/jfr" print cpp/app.jfr
  has out 'path = "/d"' 'Script.run() line: 12' 'monitorClass = Mutex' \
    'sampledThread = "interpreter"'
}

test_stored_recordings() {
  local file
  cat "$stored"/repository/*.jfr >repository.jfr
  for file in "$stored"/{plain.jfr,compressed.jfr.zst,killed.jfr} repository.jfr; do
    collapses_as client "$file"
    exits 0 "$jfrw" report "$file"
    has out '60 CPU samples' app.Queue
    rm -f repaired.jfr
    exits 0 "$jfrw" repair "$file" -o repaired.jfr
    collapses_as client repaired.jfr
  done
  collapses_as java "$stored/java.jfr"
}

test_options() {
  local options
  for options in \
    start,jfr,event=cpu,interval=1ms,jstackdepth=64,cstack=no,signal=SIGPROF,clock=boottime,file=o1.jfr,flush=100ms,chunksize=1m,chunktime=1min,memlimit=16m,log=o.log,loglevel=info,timeout=1h \
    ' EVENT = ctimer ,event=lock,lock=1ms,parkevents,cputime,vthreads,cstack=dwarf,signal=SIGRTMIN+3,clock=monotonic_raw,file=o2-%%.jfr.zst' \
    lock,repository=o3/%p,maxsize=10m,maxage=1h,file=o3.jfr,loglevel=none; do
    exits 0 "${java[@]}" "-agentpath:$agent=$options" -version
  done
  has o.log 'wrote '
  for options in o1.jfr o2-%.jfr.zst o3.jfr; do exits 0 "$jfrw" report "$options"; done
  exits 1 "${java[@]}" "-agentpath:$agent=interval=fast" -version

  local preload=(env "LD_PRELOAD=$prefix/lib/libjfrw_preload.so")
  exits 0 "${preload[@]}" JFRW_OPTIONS=event=cpu,lock,file=native.jfr true
  exits 0 "$jfrw" report native.jfr
  exits 1 "${preload[@]}" JFRW_OPTIONS=vthreads true
}

test_recording_commands() {
  exits 0 "$jfrw" record -e cpu,lock -i 1ms --lock 1ms -j 64 --clock boottime \
    --memlimit 16m --vthreads -f r1.jfr -- "${java[@]}" -version
  exits 0 "$jfrw" record --java --file r2.jfr.zst -- env "${java[@]}" -version
  exits 7 "$jfrw" record -f r3.jfr -- sh -c 'exit 7'
  exits 143 "$jfrw" record -f r4.jfr -- sh -c 'kill $$'
  exits 127 "$jfrw" record -f r5.jfr -- ./missing
  exits 126 "$jfrw" record -f r6.jfr -- ./o.log

  mkfifo input output
  "${java[@]}" -cp "$runfiles/tests/workloads/workloads.jar" Console <input >output &
  jvm=$!
  exec 3>input 4<output
  read -r _ <&4
  exits 0 "$jfrw" record --duration 200ms -f p1.jfr "$jvm"
  exits 0 "$jfrw" start -f p2.jfr "$jvm"
  exits 1 "$jfrw" start -f refused.jfr "$jvm"
  exits 0 "$jfrw" status "$jvm"
  has out p2.jfr
  exits 0 "$jfrw" dump -f p3.jfr "$jvm"
  exits 0 "$jfrw" stop -f p4.jfr "$jvm"
  exec 3>&- 4<&-
  wait "$jvm"
  jvm=
  local file
  for file in r1.jfr r2.jfr.zst r3.jfr p{1,2,3,4}.jfr; do exits 0 "$jfrw" report "$file"; done
}

test_reading_commands() {
  local plain=$stored/plain.jfr
  exits 0 "$jfrw" report -n 1 "$plain"
  exits 0 "$jfrw" report --top 1 "$plain"
  exits 0 "$jfrw" flame "$plain" --view lock --minwidth 0.1 --output page.html
  has page.html '<html'
  exits 0 "$jfrw" flame "$plain" -o stacks.collapsed
  cmp stacks.collapsed "$stored/client.cpu"
  exits 0 "$jfrw" merge --help
  has out --perf --pid --output
  exits 1 "$jfrw" status $$
  exits 1 "$jfrw" report missing.jfr
  exits 2 "$jfrw" report --no-such-flag "$plain"
  exits 2 "$jfrw" no-such-command
  head -c 1000 "$plain" >cut.jfr
  exits 3 "$jfrw" report cut.jfr
}

test_installed_tree
test_c_program
test_cpp_program
test_stored_recordings
test_options
test_recording_commands
test_reading_commands
