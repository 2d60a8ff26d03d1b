#!/usr/bin/env bash
# Usage: embed.sh CONSTANT BODY.html MAIN.js [STYLE.css...]
#
# Prints C++ that defines a PageSources. A page is one file, so its modules
# become one script, in which each keeps a scope of its own. They may use only
# `import { a, b } from "./relative.js"`, without cycles or renaming, and
# `export` before a `function`, `class` or `const`.
set -euo pipefail

die() {
  echo "embed.sh: $*" >&2
  exit 1
}

declare -A state # By module: "open" or "printed".

# Prints a module after those that it imports.
print_module() {
  local file=$1 line text='' exports='' imported
  local import_end='^(import \{.*)?\} from "(\..*)";$'
  local declaration='^export (function|class|const) ([A-Za-z0-9_]+)'
  [[ ${state[$file]:-} != open ]] || die "$file is in a cycle of imports"
  [[ ${state[$file]:-} != printed ]] || return 0
  state[$file]=open
  while IFS= read -r line; do
    if [[ $line =~ $import_end ]]; then
      imported=$(realpath -s --relative-to=. "${file%/*}/${BASH_REMATCH[2]}")
      line="${BASH_REMATCH[1]}} = modules[\"${imported##*tools/cli/}\"];"
      print_module "$imported"
    elif [[ $line =~ $declaration ]]; then
      exports+="${BASH_REMATCH[2]}, "
      line=${line#export }
    fi
    line=${line/#import \{/const \{}
    case $line in
      import\ * | export\ * | *'</script'* | *'<!--'*) die "$file: cannot embed: $line" ;;
    esac
    text+=$line$'\n'
  done <"$file"
  printf 'modules["%s"] = (() => {\n%sreturn { %s};\n})();\n' \
    "${file##*tools/cli/}" "$text" "$exports"
  state[$file]=printed
}

constant=$1 body=$2 main=$3
shift 3
echo '#include "tools/cli/web/page_writer.h"'
echo "namespace jfrw::cli { extern const PageSources $constant = {"
printf 'R"embedded('
cat -- "$(dirname -- "$0")/theme.css" "$@"
printf ')embedded", R"embedded('
cat -- "$body"
printf ')embedded", R"embedded(const modules = {};\n'
print_module "$main"
echo ')embedded"}; }'
