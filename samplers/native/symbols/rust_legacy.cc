#include "samplers/native/symbols/rust_legacy.h"

#include <charconv>
#include <cstdint>
#include <utility>

#include "samplers/native/symbols/utf8.h"

namespace jfrw::native {
namespace {

// `code` is what stands between two dollar signs.
bool AppendEscape(std::string_view code, std::string& out) {
  constexpr std::pair<std::string_view, char> kEscapes[] = {
      {"SP", '@'}, {"BP", '*'}, {"RF", '&'}, {"LT", '<'},
      {"GT", '>'}, {"LP", '('}, {"RP", ')'}, {"C", ','}};
  for (const auto& [name, character] : kEscapes) {
    if (code != name) continue;
    out += character;
    return true;
  }
  if (!code.starts_with('u')) return false;
  uint32_t value = 0;
  const char* const end = code.data() + code.size();
  return std::from_chars(code.data() + 1, end, value, 16).ptr == end &&
         value >= ' ' && AppendUtf8(value, out);
}

bool AppendPart(std::string_view part, std::string& out) {
  if (part.starts_with("_$")) part.remove_prefix(1);
  while (!part.empty()) {
    size_t used = 1;
    if (part.starts_with("..")) {
      out += "::";
      used = 2;
    } else if (part[0] == '$') {
      used = part.find('$', 1) + 1;
      if (used == 0 || !AppendEscape(part.substr(1, used - 2), out))
        return false;
    } else {
      out += part[0];
    }
    part.remove_prefix(used);
  }
  return true;
}

bool IsHash(std::string_view part) {
  return part.size() == 17 && part[0] == 'h' &&
         part.find_first_not_of("0123456789abcdef", 1) ==
             std::string_view::npos;
}

}  // namespace

std::optional<std::string> DemangleRustLegacy(std::string_view symbol) {
  if (!symbol.starts_with("_ZN")) return std::nullopt;
  symbol.remove_prefix(3);
  for (std::string name;;) {
    size_t size = 0;
    symbol.remove_prefix(
        std::from_chars(symbol.data(), symbol.data() + symbol.size(), size)
            .ptr -
        symbol.data());
    if (size == 0 || size > symbol.size()) return std::nullopt;
    const std::string_view part = symbol.substr(0, size);
    symbol.remove_prefix(size);
    if (IsHash(part) && (symbol == "E" || symbol.starts_with("E.")))
      return name;
    if (!name.empty()) name += "::";
    if (!AppendPart(part, name)) return std::nullopt;
  }
}

}  // namespace jfrw::native
