#!/usr/bin/env bash
# Usage: tools/checks/tidy.sh CLANG_TIDY PRECOMPILED_HEADER FLAG... FILES
#
# Checks C++ sources, whose names are separated by spaces, from the root of the
# checkout. Most of clang-tidy's time is a fixed cost for each run, so it gets
# them as one file. If it objects to that, each file's own run decides.
set -euo pipefail

tidy=("$1" --quiet --extra-arg=-include-pch "--extra-arg=$2")
flags=("${@:3:$#-3}")
read -ra sources <<<"${!#}"

if ((${#sources[@]} > 1)); then
  joined=$(mktemp --suffix=.cc .cache/joined-XXXXXX) # Under .clang-tidy.
  trap 'rm -f -- "$joined"' EXIT
  cat -- "${sources[@]}" >"$joined"
  if "${tidy[@]}" "$joined" -- "${flags[@]}" >/dev/null 2>&1; then exit 0; fi
fi
status=0
for source in "${sources[@]}"; do "${tidy[@]}" -p . "$source" || status=1; done
if ((status == 0 && ${#sources[@]} > 1)); then
  echo "note: the sources in ${sources[0]%/*} pass alone but not as one file, which is slower"
fi
exit "$status"
