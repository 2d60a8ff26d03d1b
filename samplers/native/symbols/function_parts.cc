#include "samplers/native/symbols/function_parts.h"

#include <algorithm>
#include <cstddef>
#include <set>
#include <span>

#include "absl/strings/ascii.h"

namespace jfrw::native {

namespace {

// Go's names have dots too, so only a compiler's suffixes are removed.
std::string_view WithoutSuffix(std::string_view name) {
  constexpr std::string_view kSuffixes[] = {
      "cold", "part",   "isra",   "constprop", "lto_priv",   "localalias",
      "llvm", "__part", "__uniq", "clone",     "specialized"};
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos) return name;
  std::string_view suffix = name.substr(dot + 1);
  suffix = suffix.substr(0, suffix.find('.'));
  const bool is_known = std::ranges::count(kSuffixes, suffix) != 0 ||
                        (!suffix.empty() && absl::ascii_isdigit(suffix[0]));
  return is_known ? name.substr(0, dot) : name;
}

bool IsFunction(const Elf64_Sym& symbol) {
  const int type = ELF64_ST_TYPE(symbol.st_info);
  return type == STT_FUNC || type == STT_GNU_IFUNC;
}

bool Holds(const Elf64_Sym& symbol, uint64_t address) {
  return address - symbol.st_value < std::max<uint64_t>(symbol.st_size, 1);
}

struct Match {
  Elf64_Sym symbol;
  bool is_whole;  // It has no suffix.
  // The STT_FILE that a local symbol follows, counted from 1. Otherwise 0.
  uint64_t source;
};

std::vector<Match> MatchesOf(const ModuleSymbols& symbols,
                             std::string_view name) {
  std::vector<Match> matches;
  uint64_t source = 1;
  for (const SymbolTable* const table : symbols.tables()) {
    const std::vector<uint32_t> offsets = table->FindNames(name);
    if (offsets.empty()) continue;
    table->ForEachSymbol([&](const Elf64_Sym& symbol) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE) ++source;
      if (!IsFunction(symbol) || symbol.st_shndx == SHN_UNDEF ||
          !std::ranges::binary_search(offsets, symbol.st_name)) {
        return;
      }
      const std::string full = table->NameAt(symbol.st_name);
      if (full != name && WithoutSuffix(full) != name) return;
      const bool is_local = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
      matches.push_back({symbol, full == name, is_local ? source : 0});
    });
  }
  return matches;
}

void Add(const Match& match, FunctionParts& found) {
  found.parts.push_back(
      {match.symbol.st_value, std::max<uint64_t>(match.symbol.st_size, 1)});
  found.is_exported |= match.source == 0;
  found.is_indirect |= ELF64_ST_TYPE(match.symbol.st_info) == STT_GNU_IFUNC;
}

// Several source files may each have a static function of one name. A part
// belongs to the function of its own file, or else to the file-less one.
void AddFunctionAt(std::span<const Match> matches, uint64_t address,
                   FunctionParts& found) {
  std::set<uint64_t> defining;
  for (const Match& match : matches) {
    if (match.is_whole) defining.insert(match.source);
  }
  const auto owner = [&](const Match& match) {
    if (defining.contains(match.source) || defining.empty())
      return match.source;
    // A hidden symbol is made local, and listed after every file's own.
    return defining.contains(0) ? 0 : *defining.rbegin();
  };
  const auto wanted = std::ranges::find_if(
      matches, [&](const Match& each) { return Holds(each.symbol, address); });
  if (wanted == matches.end()) return;
  for (const Match& match : matches) {
    if (owner(match) == owner(*wanted)) Add(match, found);
  }
}

}  // namespace

FunctionParts PartsNamed(const ModuleSymbols& symbols, std::string_view name) {
  FunctionParts found;
  for (const Match& match : MatchesOf(symbols, name)) Add(match, found);
  return found;
}

FunctionParts PartsAt(const ModuleSymbols& symbols, uint64_t address) {
  constexpr size_t kMaxAliases = 32;
  FunctionParts found;
  std::set<std::string> names;
  for (const SymbolTable* const table : symbols.tables()) {
    table->ForEachSymbol([&](const Elf64_Sym& symbol) {
      if (!IsFunction(symbol) || !Holds(symbol, address)) return;
      if (symbol.st_shndx != SHN_UNDEF && names.size() < kMaxAliases)
        names.emplace(WithoutSuffix(table->NameAt(symbol.st_name)));
      if (symbol.st_shndx == SHN_UNDEF && symbol.st_value == address)
        found.import = table->NameAt(symbol.st_name);
    });
  }
  names.erase("");
  for (const std::string& name : names)
    AddFunctionAt(MatchesOf(symbols, name), address, found);
  return found;
}

}  // namespace jfrw::native
