#!/usr/bin/env bash
# Usage: static_library.sh OUT.a [--whole ARCHIVE | ARCHIVE]...
#
# Links the archives and the C++ runtime into one object whose only global
# symbols are jfrw_*. It leaves libc and the unwinder to the host, since
# pthread_exit() and exceptions need all frames to agree on one unwinder.
set -euo pipefail

out=$1
shift
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT

inputs=()
roots=()
while (($# > 0)); do
  if [[ $1 == --whole ]]; then
    shift
    inputs+=("-Wl,--whole-archive" "$1" "-Wl,--no-whole-archive")
    symbols=$("$NM" --defined-only --extern-only --just-symbols "$1")
    for symbol in $symbols; do
      if [[ $symbol == jfrw_* ]]; then roots+=("-Wl,--undefined=$symbol"); fi
    done
  else
    inputs+=("$1")
  fi
  shift
done

# COMDAT groups are dissolved here. The host's linker would otherwise match them
# by name with its own, and discard one copy.
"$CC" -specs=builtin.specs -r -nostdlib -o "$work/jfrw.o" \
  -Wl,--force-group-allocation,--gc-sections,--strip-debug "${roots[@]}" \
  -Wl,--start-group "${inputs[@]}" "-l:$CXX_RUNTIME" -lgcc -Wl,--end-group

# objcopy does not localize a GNU unique symbol, but it does a weak one.
"$NM" --defined-only "$work/jfrw.o" | awk '$2 == "u" { print $3 }' >"$work/unique"
"$OBJCOPY" --weaken-symbols="$work/unique" "$work/jfrw.o"
"$OBJCOPY" --wildcard --keep-global-symbol='jfrw_*' "$work/jfrw.o"

# Dropped sections leave their undefined symbols behind, and the host would have
# to define them. This removes those that nothing refers to.
"$NM" --undefined-only --just-symbols "$work/jfrw.o" >"$work/undefined"
"$OBJCOPY" --strip-unneeded-symbols="$work/undefined" "$work/jfrw.o"

# zstd calls these weak hooks if anyone defines them, and a host's are meant for
# its own zstd.
awk '/^ZSTD_trace_/ { print $1, "jfrw_unused_" $1 }' "$work/undefined" >"$work/hooks"
"$OBJCOPY" --redefine-syms="$work/hooks" "$work/jfrw.o"

"$AR" rcsD "$out" "$work/jfrw.o"
