#include "samplers/native/symbols/symbol_table.h"

#include <algorithm>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

namespace jfrw::native {
namespace {

// A linker can fold thousands of identical functions into one.
constexpr size_t kMostAliases = 32;
constexpr size_t kLongestName = 4096;

// Assembly often gives a function no size. It still holds its first byte.
uint64_t SizeOf(const Elf64_Sym& symbol) {
  return std::clamp<uint64_t>(symbol.st_size, 1, UINT32_MAX);
}

}  // namespace

template <typename Visit>
void SymbolTable::ForEachFunction(Visit visit) const {
  std::vector<Elf64_Sym> batch(2048);
  const uint64_t count =
      std::min<uint64_t>(symbols_.sh_size / sizeof(Elf64_Sym), UINT32_MAX);
  for (uint32_t number = 0; number < count;) {
    const size_t bytes = file_.Read(
        symbols_.sh_offset + number * sizeof(Elf64_Sym), batch.data(),
        std::min(count - number, batch.size()) * sizeof(Elf64_Sym));
    if (bytes < sizeof(Elf64_Sym)) return;
    for (const Elf64_Sym& symbol :
         std::span(batch).first(bytes / sizeof(Elf64_Sym))) {
      const int type = ELF64_ST_TYPE(symbol.st_info);
      if ((type == STT_FUNC || type == STT_GNU_IFUNC) &&
          symbol.st_shndx != SHN_UNDEF) {
        visit(symbol, number);
      }
      ++number;
    }
  }
}

SymbolTable::SymbolTable(ElfFile file, uint32_t type, MemoryBudget* memory)
    : file_(std::move(file)), memory_(memory) {
  const auto symbols = file_.FirstSection(type);
  const auto names = symbols ? file_.Section(symbols->sh_link) : std::nullopt;
  if (!symbols || !names) return;
  symbols_ = *symbols;
  names_ = *names;
  ForEachFunction([&](const Elf64_Sym& symbol, uint32_t /*number*/) {
    ++functions_;
    longest_ = std::max(longest_, SizeOf(symbol));
  });
}

SymbolTable::~SymbolTable() {
  if (reserved_) memory_->Release(functions_ * sizeof(Entry));
}

bool SymbolTable::TryToIndex() {
  if (!index_.empty()) return true;
  if (memory_ != nullptr && !reserved_) {
    reserved_ = memory_->TryReserve(functions_ * sizeof(Entry));
    if (!reserved_) return false;
  }
  index_.reserve(functions_);
  ForEachFunction([&](const Elf64_Sym& symbol, uint32_t number) {
    if (symbol.st_value > UINT32_MAX || index_.size() == functions_) return;
    index_.push_back({static_cast<uint32_t>(symbol.st_value),
                      static_cast<uint32_t>(SizeOf(symbol)), number});
  });
  // Search() goes backwards, and must meet aliases in the order of Scan().
  std::ranges::sort(index_, {}, [](const Entry& entry) {
    return uint64_t{entry.start} << 32 | ~entry.number;
  });
  return true;
}

std::vector<Elf64_Sym> SymbolTable::Scan(uint64_t address) const {
  std::vector<Elf64_Sym> aliases;
  uint64_t start = 0;
  ForEachFunction([&](const Elf64_Sym& symbol, uint32_t /*number*/) {
    if (symbol.st_value > address || symbol.st_value < start ||
        address - symbol.st_value >= SizeOf(symbol)) {
      return;
    }
    if (symbol.st_value > start) aliases.clear();
    start = symbol.st_value;
    if (aliases.size() < kMostAliases) aliases.push_back(symbol);
  });
  return aliases;
}

std::vector<Elf64_Sym> SymbolTable::Search(uint32_t address) const {
  std::vector<Elf64_Sym> aliases;
  uint64_t reach = longest_;
  auto at = std::ranges::upper_bound(index_, address, {}, &Entry::start);
  while (at != index_.begin() && aliases.size() < kMostAliases) {
    const Entry& entry = *--at;
    const uint64_t distance = address - entry.start;
    if (distance >= reach) break;
    if (distance >= entry.size) continue;
    reach = distance + 1;
    if (const auto symbol = file_.Get<Elf64_Sym>(
            symbols_.sh_offset + entry.number * sizeof(Elf64_Sym))) {
      aliases.push_back(*symbol);
    }
  }
  return aliases;
}

std::string SymbolTable::NameOf(const Elf64_Sym& symbol) const {
  if (symbol.st_name >= names_.sh_size) return {};
  std::string name = file_.Read(
      names_.sh_offset + symbol.st_name,
      std::min<uint64_t>(names_.sh_size - symbol.st_name, kLongestName));
  // A version may follow, as in "write@@GLIBC_2.2.5".
  const size_t end = name.find_first_of(std::string_view("\0@", 2));
  if (end != std::string::npos) return name.substr(0, end);
  return name.size() == kLongestName ? name : "";
}

std::string SymbolTable::NameAt(uint64_t address) {
  const bool indexed = address <= UINT32_MAX && TryToIndex();
  std::string best;
  std::tuple<bool, size_t, size_t> best_rank;
  for (const Elf64_Sym& symbol : indexed ? Search(address) : Scan(address)) {
    std::string name = NameOf(symbol);
    // The public name is exported, has the fewest underscores, and is short.
    const std::tuple rank(ELF64_ST_BIND(symbol.st_info) == STB_LOCAL,
                          name.find_first_not_of('_'), name.size());
    if (name.empty() || (!best.empty() && rank >= best_rank)) continue;
    best = std::move(name);
    best_rank = rank;
  }
  return best;
}

}  // namespace jfrw::native
