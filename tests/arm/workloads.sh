#!/bin/sh
# Usage: workloads.sh JDK WORKLOAD...
#
# Runs in the Arm machine, in the folder that `run` has filled. Leaves
# JDK-WORKLOAD.jfr and JDK-WORKLOAD.out in results/.
set -eu

jdk=$1
shift
here=$PWD
all=event=cpu,wall=50ms,lock,alloc=64k,vthreads

# The JVM takes the shell's place, so that a background job's id is the JVM's.
java() {
  exec "/usr/lib/jvm/java-$jdk-openjdk-arm64/bin/java" -Xmx512m \
    -cp "$here/mixed.jar:$here/programs.jar:$here/upcalls.jar:$here/workloads.jar" \
    "-XX:ErrorFile=$result.crash" \
    -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,*::far*' "$@"
}

# Usage: record OPTIONS JAVA_ARGUMENT...
record() {
  options=$1
  shift
  (java "-agentpath:$here/libjfrw_agent.so=$options,file=$result.jfr" "$@")
}

workload_javac() {
  record interval=10ms -XX:+UseG1GC "-Dsources=$here/src-$jdk.zip" \
    Javac "$(mktemp -d)" com/sun/org/apache/xerces/internal/impl/xpath/regex
}

# An emulated tick holds few instructions, so no denser timer is needed.
crossings() {
  record interval=4ms "$@" -Dsparse=true -Xbatch '-XX:CompileCommand=exclude,*::interpreted' \
    Rounds "$here/libnatives.so" 12000 100000
}

workload_crossings() { crossings -XX:+UseG1GC; }

workload_signed() { crossings -XX:+UseZGC -XX:UseBranchProtection=pac-ret; }

workload_upcalls() { record interval=4ms Upcalls "$here/libnatives.so"; }

workload_launched() { record "$all" -XX:+UseG1GC Mixed; }

workload_colored() { record "$all" -XX:+UseZGC -XX:UseBranchProtection=pac-ret Mixed; }

workload_attached() {
  cue=$(mktemp -u)
  mkfifo "$cue"
  java -XX:+UseSerialGC Mixed <"$cue" &
  jvm=$!
  exec 3>"$cue"
  until grep -q ready "$result.out"; do
    kill -0 "$jvm"
    sleep 1
  done
  ./jfrw start -e cpu --wall 50ms --lock 10us --alloc 64k --vthreads -f "$result.jfr" "$jvm"
  exec 3>&-
  wait "$jvm"
}

for workload; do
  result=$here/results/$jdk-$workload
  started=$(date +%s)
  set +e
  (
    set -e
    "workload_$workload"
  ) </dev/null >"$result.out" 2>&1
  status=$?
  set -e
  echo "status=$status" >>"$result.out"
  echo "JDK $jdk, $workload: status $status after $(($(date +%s) - started)) s"
done
