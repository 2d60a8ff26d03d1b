#!/usr/bin/env bash
# Takes the tarball as a vendor would, in a folder outside the checkout.
set -euo pipefail

runfiles=$PWD
cc=$(<../cc_tools/prefix)
vendor=$(<../vendor_tools/prefix)
jdk=$(<../jdk25/home)
tool=$cc/bin/x86_64-conda-linux-gnu
# Conda's own specs would put its libraries on every program's search path.
gcc=("$tool-gcc" -specs=builtin.specs -std=c99)

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cp examples/events.c tests/package/{CMakeLists.txt,host.cc,stacks.c} "$work"
cd -- "$work"
tar -xpzf "$runfiles/tools/package/jfrw.tar.gz"
prefix=$work/moved
mv jfrw-* "$prefix"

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

needed() { "$tool-readelf" --dynamic "$1" | sed -nE 's/.*\(NEEDED\).*\[(.*)\]/\1/p'; }
pkg_config() { PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig "$vendor/bin/pkg-config" "$@"; }

expect_requests() {
  "$jdk/bin/jfr" print --events example.Request "$1" >printed
  grep -q '^example.Request {' printed || fail "$1 has no example.Request"
}

# Usage: expect_records shared|static PROGRAM
expect_records() {
  local linkage=static
  if [[ $(needed "$2") == *libjfrw.so.0* ]]; then linkage=shared; fi
  [[ $linkage == "$1" ]] || fail "$2 has the $linkage library"
  "$2" "$2.jfr"
  expect_requests "$2.jfr"
}

binaries_need_only_old_glibc() {
  local file
  for file in "${binaries[@]}"; do
    needed "$file" |
      expect_only "library for $file" '(lib(c|dl|m|pthread|rt)|ld-linux-x86-64)\.so\.[0-9]'
    "$tool-readelf" --version-info "$file" | sed -nE 's/.*Name: (\S+) +Flags.*/\1/p' |
      expect_only "version for $file" 'GLIBC_2\.([0-9]|1[0-7])(\.[0-9]+)?'
    "$tool-readelf" --dynamic --section-headers --wide "$file" >headers
    grep -q '\.symtab' headers || fail "$file has no symbol table"
    if grep -E '\.debug_|RPATH|RUNPATH' headers; then fail "$file has the above"; fi
  done
}

preloaded_library_spares_brief_processes_libm() {
  needed "$prefix/lib/libjfrw_preload.so" >libraries
  if grep libm.so libraries; then fail "see tools/preload/without_libm.cc"; fi
}

shared_libraries_export_only_their_interface() {
  local file exports
  for file in "$prefix"/lib/*.so; do
    exports='jfrw_\w+|Agent_On(Load|Attach|Unload)|JNI_OnLoad'
    if [[ $file == */libjfrw_preload.so ]]; then
      exports='_[eE]xit|chroot|daemon|fork|f?exec[lv]p?e?|pthread_\w+|(__sysv_)?sig\w+'
      exports+='|set\w*[ug]id|(set|init)groups|jfrw_context_\w+'
    elif [[ $file == */libjfrw_malloc.so ]]; then
      exports='\w*alloc(x|array)?|\w*memalign|free\w*|_Z(n[aw]m|d[al]Pv)\w*|jfrw_malloc_hook_1'
    fi
    "$tool-nm" --dynamic --defined-only --just-symbols "$file" |
      expect_only "export of $file" "$exports"
    "$tool-readelf" --dynamic "$file" >headers
    grep -q 'Flags: NOW NODELETE' headers || fail "$file binds lazily or can be unloaded"
  done
}

static_library_shares_only_the_c_abi() {
  local archive=$prefix/lib/libjfrw.a
  diff <("$tool-nm" --extern-only --defined-only --just-symbols "$archive") \
    <("$tool-nm" --dynamic --defined-only --just-symbols "$prefix/lib/libjfrw.so")
  "$tool-nm" --undefined-only --just-symbols "$archive" >undefined
  if grep -E '^(_Z|ZSTD_|Absl|__gxx_)' undefined; then fail "the host must define the above"; fi
  "$tool-readelf" --section-groups "$archive" >headers
  if grep COMDAT headers; then fail "the host's linker could discard the above"; fi
}

# shellcheck disable=SC2046 # pkg-config prints words.
links_through_pkg_config() {
  "${gcc[@]}" events.c -o shared $(pkg_config --cflags --libs jfrw) "-Wl,-rpath,$prefix/lib"
  expect_records shared ./shared
  "${gcc[@]}" events.c -o static \
    $(pkg_config --static --cflags --libs jfrw | sed s/-ljfrw/-l:libjfrw.a/)
  expect_records static ./static
}

# shellcheck disable=SC2046 # pkg-config prints words.
walks_programs_without_pie() {
  "${gcc[@]}" stacks.c -fno-pie -no-pie -Wl,-z,lazy -o no_pie \
    $(pkg_config --cflags --libs jfrw) "-Wl,-rpath,$prefix/lib"
  ./no_pie || fail "a program without PIE has a wrong stack"
  "${gcc[@]}" stacks.c -static -o all_static $(pkg_config --static --cflags --libs jfrw)
  ./all_static || fail "a static program has a wrong stack"
  "${gcc[@]}" stacks.c -static -o no_index \
    $(pkg_config --static --cflags --libs jfrw | sed s/-Wl,--eh-frame-hdr/-Wl,--no-eh-frame-hdr/)
  ./no_index 2>err || true
  grep -q eh-frame-hdr err || fail "a program without unwind rules got no warning"
}

links_through_cmake() {
  "$vendor/bin/cmake" -S . -B cmake -G Ninja "-DCMAKE_MAKE_PROGRAM=$vendor/bin/ninja" \
    "-DCMAKE_C_COMPILER=$tool-gcc" -DCMAKE_C_FLAGS=-specs=builtin.specs \
    "-DCMAKE_PREFIX_PATH=$prefix"
  "$vendor/bin/cmake" --build cmake
  expect_records shared cmake/shared
  expect_records static cmake/static
  cmake/all_static || fail "a static program has a wrong stack"
}

# Usage: expect_host_works PREFIX_OF_ITS_LIBRARIES LINK_OPTION...
expect_host_works() {
  local status=0
  "${gcc[@]}" -c events.c -Dmain=ExampleMain "-I$prefix/include"
  "$tool-g++" -specs=builtin.specs -std=c++20 -isystem "$1/include" host.cc events.o \
    -o host -Wl,--wrap=pthread_create "$prefix/lib/libjfrw.a" "${@:2}" -pthread -ldl -lrt
  rm -f host.jfr
  LC_ALL=C ./host host.jfr >out 2>err || status=$?
  cat out err
  grep -qx 'pthread_exit unwound' out || fail "pthread_exit ran no destructor"
  grep -qx 'NOT_FOUND: caught' out || fail "the host lost its own exception"
  ((status == 1)) || fail "with no threads to be had, the host ended with $status"
  grep -q 'Resource temporarily unavailable' err || fail "our exception lost its reason"
  expect_requests host.jfr
}

# The very archives that we are built from, so every name of ours is met twice.
links_beside_the_same_static_libraries() {
  expect_host_works "$cc" -static-libstdc++ \
    -Wl,--whole-archive "$cc"/lib/lib{zstd,absl_status,absl_strings}.a -Wl,--no-whole-archive \
    -Wl,--start-group "$cc"/lib/libabsl_*.a -Wl,--end-group
}

links_beside_newer_shared_libraries() {
  expect_host_works "$vendor" "-L$vendor/lib" "-Wl,-rpath,$vendor/lib" \
    -Wl,--as-needed "$vendor"/lib/libabsl_*.so -lzstd
}

install_gives_the_same_tree_and_spares_open_files() {
  local library="a prefix/lib/libjfrw.so.0"
  (cd "$runfiles" && BUILD_WORKING_DIRECTORY=$work tools/package/install "a prefix")
  ln "$library" in_use
  (cd "$runfiles" && tools/package/install "$work/a prefix")
  [[ ! in_use -ef $library ]] || fail "the library was overwritten in place"
  diff --recursive --no-dereference "$prefix" "a prefix"
}

command_records_with_nothing_beside_it() {
  cp "$prefix/bin/jfrw" alone
  ./alone record -f alone.jfr -- "$jdk/bin/java" -version
  "$jdk/bin/jfr" summary alone.jfr >printed
  grep -q jdk.ExecutionSample printed || fail "the command recorded no profile"
}

jar_records_with_nothing_beside_it() {
  local version
  cp "$prefix/share/java/jfrw.jar" alone.jar
  echo 'void main() { jfrw.Profiler.execute("start,file=jar.jfr"); }' >Start.java
  "$jdk/bin/java" -XX:TieredStopAtLevel=1 --enable-native-access=jfrw \
    --module-path alone.jar --add-modules jfrw Start.java
  "$jdk/bin/jfr" summary jar.jfr >printed
  grep -q jdk.ExecutionSample printed || fail "the jar recorded no profile"
  version=$(pkg_config --modversion jfrw)
  grep -qF "<version>$version</version>" "$prefix/share/java/jfrw.pom" || fail "wrong POM"
  [[ -s $prefix/share/java/jfrw-otel.jar ]] || fail "no extension for OpenTelemetry"
}

tree_has_the_notices_of_what_it_links() {
  local name folder=$prefix/share/doc/jfrw/third-party
  local -A marks=(
    [abseil]='Apache License' [expat]='Expat maintainers'
    [gcc-runtime]='GCC RUNTIME LIBRARY EXCEPTION' [liblzma]='with or without fee'
    [lz4]='LZ4 Library' [zlib]='Jean-loup Gailly' [zstd]='Zstandard'
    [protobuf]='Google Inc'
  )
  for name in "${!marks[@]}"; do
    [[ ! -L $folder/$name.txt ]] || fail "the notice of $name is a link"
    grep -qF -- "${marks[$name]}" "$folder/$name.txt" || fail "no notice of $name"
  done
  [[ $(find "$folder" -type f | wc -l) == "${#marks[@]}" ]] || fail "a notice is unchecked"
}

tree_has_completion_for_its_own_command() {
  local offered
  # shellcheck disable=SC2016 # The inner shell expands it.
  offered=$(bash -c 'source "$0/share/bash-completion/completions/jfrw"
    COMP_WORDS=(jfrw repo) COMP_CWORD=1
    _jfrw "$0/bin/jfrw" repo jfrw
    echo "${COMPREPLY[*]}"' "$prefix")
  [[ $offered == report ]] || fail "bash offers $offered"
  grep -qx '#compdef jfrw' "$prefix/share/zsh/site-functions/_jfrw" || fail "nothing for zsh"
}

tarball_records_no_time_or_user() {
  TZ=UTC tar -tvzf "$runfiles/tools/package/jfrw.tar.gz" |
    expect_only "entry" '\S+ 0/0 +[0-9]+ 2000-01-01 00:00 jfrw-.*'
}

mapfile -t binaries < <(find "$prefix" -type f -executable)
((${#binaries[@]} >= 2)) || fail "the tarball lacks its shared libraries"

for check in \
  binaries_need_only_old_glibc \
  preloaded_library_spares_brief_processes_libm \
  shared_libraries_export_only_their_interface \
  static_library_shares_only_the_c_abi \
  command_records_with_nothing_beside_it \
  jar_records_with_nothing_beside_it \
  tree_has_the_notices_of_what_it_links \
  tree_has_completion_for_its_own_command \
  tarball_records_no_time_or_user \
  install_gives_the_same_tree_and_spares_open_files \
  links_through_pkg_config \
  walks_programs_without_pie \
  links_through_cmake \
  links_beside_the_same_static_libraries \
  links_beside_newer_shared_libraries; do
  echo "== $check"
  "$check"
done
echo "All passed."
