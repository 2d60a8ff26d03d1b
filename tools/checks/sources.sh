# shellcheck shell=bash
# Sourced by the tools that work on source files. Leaves the shell in the root
# of the checkout, with `files` set to the files under the script's arguments,
# or to all without any. Ignored files are left out, and new ones are not.

root=$(dirname -- "$(dirname -- "$(realpath -- "$0")")")
paths=()
for path in "$@"; do
  if [[ ! -e $path ]]; then
    echo "no such file or folder: $path; usage: $0 [PATH...]" >&2
    exit 2
  fi
  paths+=("$(realpath -- "$path")")
done
cd -- "$root" || exit

listing=$(git -c core.quotePath=false ls-files --cached --others \
  --exclude-standard -- "${paths[@]}") || exit
files=()
while IFS= read -r path; do
  if [[ -f $path ]]; then files+=("$path"); fi
done <<<"$listing"

# Usage: files_of KIND. Prints those of `files`, each ending in NUL.
files_of() {
  local file
  for file in "${files[@]}"; do
    case $1:$file in
      compiled:*.c | compiled:*.cc) ;;
      c++:*_aarch64*.cc) continue ;;
      c:*.c | c++:*.cc | aarch64:*_aarch64*.cc) ;;
      clang:*.c | clang:*.cc | clang:*.h | clang:*.java | clang:tests/samplers/*.js) ;;
      web:*tools/cli/*.js | web:*.css) ;;
      bazel:*.bazel | bazel:*.bzl | bazel:*.BUILD | bazel:*WORKSPACE) ;;
      go:*.go) ;;
      shell:*.sh) ;;
      shell:*) [[ -x $file && $(head -n 1 -- "$file") == '#!'*sh ]] || continue ;;
      *) continue ;;
    esac
    printf '%s\0' "$file"
  done
}
