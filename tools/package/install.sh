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

tree=$(mktemp -d)
staged=
trap 'rm -rf -- "$tree" ${staged:+"$staged"}' EXIT
tar -xpzf tools/package/jfrw.tar.gz -C "$tree" --strip-components=1
cd -- "$tree"
mapfile -t paths < <(find . ! -type d -printf '%P\n' | sort)

# All folders first, so that a bad prefix leaves no half of a new version.
umask 022
for path in "${paths[@]}"; do
  folder=$prefix/${path%/*}
  if ! mkdir -p -- "$folder" || [[ ! -w $folder ]]; then
    echo "cannot write to $folder; choose a PREFIX that you own" >&2
    exit 1
  fi
done

# Renames finished copies into place. Writing over a library would crash a
# process that has it mapped.
for path in "${paths[@]}"; do
  staged=$prefix/${path%/*}/.${path##*/}.$$
  cp --no-dereference -- "$path" "$staged"
  mv -fT -- "$staged" "$prefix/$path"
  echo "Installed $prefix/$path"
done
