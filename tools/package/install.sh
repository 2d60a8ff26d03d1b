#!/usr/bin/env bash
# Installs jfrw under a prefix. `tools/bazel run //:install -- PREFIX` starts
# this in its runfiles.
set -euo pipefail

if (($# != 1)) || [[ -z $1 || $1 == -* ]]; then
  echo "usage: tools/bazel run //:install -- PREFIX" >&2
  exit 2
fi
prefix=$1
if [[ $prefix != /* ]]; then
  prefix=${JFRW_CALLER_DIR:-$BUILD_WORKING_DIRECTORY}/$prefix
fi
prefix=$(realpath -m -- "$prefix")

staged=
trap '[[ -z $staged ]] || rm -f -- "$staged"' EXIT

# Usage: put MODE RUNFILE FOLDER
# Renames a finished copy into place. Writing over a library would crash a JVM
# that has it mapped.
put() {
  local folder=$prefix/$3 name=${2##*/}
  if ! mkdir -p -- "$folder" || [[ ! -w $folder ]]; then
    echo "cannot write to $folder; choose a PREFIX that you own" >&2
    exit 1
  fi
  staged=$folder/.$name.$$
  install -m "$1" -- "$2" "$staged"
  mv -fT -- "$staged" "$folder/$name"
  echo "Installed $folder/$name"
}

put 755 tools/agent/libjfrw_agent.so lib
