#!/usr/bin/env bash
# Profiles javac as it compiles a module of the JDK, and shows the hot methods.
# `tools/bazel run //:demo` starts this in its runfiles.
set -euo pipefail

if (($# > 0)); then
  echo "usage: tools/bazel run //:demo" >&2
  exit 2
fi
jdk=$(<../jdk25/home)
agent=$(realpath tools/agent/libjfrw_agent.so)
destination=${JFRW_CALLER_DIR:-$BUILD_WORKING_DIRECTORY}
module=java.xml
recording=demo.jfr

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd -- "$work"
"$jdk/bin/jar" --extract --file "$jdk/lib/src.zip" "$module/"
find "$work/$module" -name '*.java' ! -name module-info.java \
  -printf '"%p"\n' >sources

# A relative name, because a comma in the folder's would end the option.
cd -- "$destination"
options=start,event=cpu,interval=10ms,file=$recording
echo "Compiling the $(wc -l <"$work/sources") source files of $module with"
echo "  javac -J-agentpath:${agent##*/}=$options ..."
if ! "$jdk/bin/javac" "-J-agentpath:$agent=$options" -nowarn \
  --patch-module "$module=$work/$module" -d "$work/classes" "@$work/sources" \
  >"$work/log" 2>&1; then
  cat "$work/log" >&2
  exit 1
fi
# All but javac's notes on the JDK's own code, so that the agent is heard.
sed '/^Note: /d' "$work/log" >&2

"$jdk/bin/jfr" view --width 110 hot-methods "$recording"
echo
echo "The recording is $PWD/$recording"
echo "Open it in JDK Mission Control, or explore it with $jdk/bin/jfr"
