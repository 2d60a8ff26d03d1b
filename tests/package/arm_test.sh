#!/usr/bin/env bash
# Checks the tarball of --config=aarch64, and runs its programs under emulation.
set -euo pipefail

tool=$(<../gcc_aarch64/prefix)/bin/aarch64-conda-linux-gnu
jdk=$(<../jdk25/home)
example=$PWD/examples/events.c
tar -xpzf tools/package/jfrw.tar.gz -C "$TEST_TMPDIR" --strip-components=1
cd -- "$TEST_TMPDIR"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Usage: expect_only WHAT PATTERN. Stdin must have lines, and all must match.
expect_only() {
  local lines
  lines=$(cat)
  if grep -vxE -- "$2" <<<"$lines"; then fail "unexpected $1, above"; fi
}

"$jdk/bin/jar" --extract --file share/java/jfrw.jar jfrw/internal/Linux-aarch64/libjfrw_agent.so
for file in bin/jfrw lib/*.so jfrw/internal/Linux-aarch64/libjfrw_agent.so; do
  "$tool-readelf" --wide --file-header --program-headers --dynamic --version-info "$file" >headers
  sed -nE 's/ *Machine: *//p' headers | expect_only "processor of $file" AArch64
  sed -nE 's/.*\(NEEDED\).*\[(.*)\]/\1/p' headers |
    expect_only "library for $file" '(lib(c|dl|m|pthread|rt)|ld-linux-aarch64)\.so\.[0-9]'
  sed -nE 's/.*Name: (\S+) +Flags.*/\1/p' headers | expect_only "version for $file" 'GLIBC_2\.17'
  sed -nE 's/ *LOAD .* //p' headers | expect_only "page size for $file" 0x10000
  if grep -E 'RPATH|RUNPATH' headers; then fail "$file has the above"; fi
done

for library in libjfrw.so libjfrw.a; do
  "$tool-gcc" -specs=builtin.specs -static-libgcc -std=c99 "$example" -o events -Iinclude "lib/$library" \
    "-Wl,-rpath,$PWD/lib" -pthread -ldl -lrt -lm
  "${JFRW_EMULATOR:-env}" ./events "$library.jfr"
  # The command's own writer and reader, through zlib as well.
  gzip "$library.jfr"
  "${JFRW_EMULATOR:-env}" bin/jfrw cut "$library.jfr.gz" -o "$library.cut.jfr"
  "$jdk/bin/jfr" print --events example.Request "$library.cut.jfr" >printed
  grep -q '^example.Request {' printed || fail "$library wrote no example.Request"
done
echo "All passed."
