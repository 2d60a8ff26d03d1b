# shellcheck shell=bash disable=SC2034
# Sets the flags with which Clang's tools read our code as the pinned GCC does.

cc=$(tools/toolchain/install cc)
archives=$(tools/toolchain/install archives)
xz=$(tools/toolchain/install xz)
expat=$(tools/toolchain/install expat)
lua=$(tools/toolchain/install lua)
curl=$(tools/toolchain/install curl)
protobuf=$(tools/toolchain/install protobuf)
jdk=$(tools/toolchain/install jdk25)/lib/jvm
upb_headers=$PWD/.cache/upb # tools/compdb fills it.

# Usage: set_clang_flags PROCESSOR COMPILER_PREFIX
set_clang_flags() {
  local triple=$1-conda-linux-gnu
  local gcc=("$2/lib/gcc/$triple"/*/)
  clang_flags=("--target=$triple" "--gcc-install-dir=${gcc[0]}"
    "--sysroot=$2/$triple/sysroot" -iquote . -idirafter bazel-bin
    -isystem "$cc/include" -isystem "$jdk/include" -isystem "$jdk/include/linux"
    -isystem "$archives/include" -isystem "$xz/include"
    -isystem "$expat/include" -isystem "$lua/include"
    -isystem "$protobuf/include" -isystem "$upb_headers"
    -isystem "$curl/include")
  # Conda keeps the C++ library where Clang does not look for it.
  clang_cxx_flags=(-std=c++20 -isystem "${gcc[0]}include/c++"
    -isystem "${gcc[0]}include/c++/$triple")
}
set_clang_flags x86_64 "$cc"
