#include "jfr_format/script_names.h"

#include <cstddef>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace jfrw::format {
namespace {

std::string_view BaseName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

bool IsScriptPath(std::string_view name) {
  return name.starts_with('/') ||
         (absl::StrContains(name, '/') && absl::StrContains(name, '.'));
}

ScriptFrame ToScriptFrame(std::string_view path, std::string_view function) {
  return {BaseName(path), absl::StrCat(function, " (", path, ")")};
}

std::optional<ScriptFunction> FromScriptFrame(std::string_view class_name,
                                              std::string_view method) {
  if (!method.ends_with(')')) return std::nullopt;
  size_t open = method.size();
  for (int depth = 0; open > 0 && (open == method.size() || depth > 0);) {
    const char c = method[--open];
    depth += c == ')' ? 1 : c == '(' ? -1 : 0;
  }
  const std::string_view path =
      method.substr(open + 1, method.size() - open - 2);
  if (open == 0 || method[open - 1] != ' ' || !IsScriptPath(path) ||
      BaseName(path) != class_name)
    return std::nullopt;
  return ScriptFunction{path, method.substr(0, open - 1)};
}

}  // namespace jfrw::format
