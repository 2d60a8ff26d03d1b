#include "samplers/native/symbols/symbol_table.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

namespace jfrw::native {
namespace {

// Recognizes $x and $d, with which Arm's assemblers mark code and data. Their
// names are either shared or in the order of the symbols, so few reads do.
class MappingSymbols {
 public:
  MappingSymbols(const ElfFile& file, const Elf64_Shdr& names)
      : file_(file), names_(names) {}

  bool Has(const Elf64_Sym& symbol) {
    if (symbol.st_info != ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE) ||
        symbol.st_size != 0) {
      return false;
    }
    const uint32_t at = symbol.st_name;
    if (at == last_code_ || at == last_data_) return true;
    if (at < start_ || at - start_ + size_t{3} > text_.size()) {
      start_ = at;
      text_ = file_.Read(names_.sh_offset + at, 4096);
    }
    const std::string_view name =
        std::string_view(text_).substr(at - start_, 3);
    if (name.size() < 3 || name[0] != '$' ||
        (name[1] != 'x' && name[1] != 'd') ||
        (name[2] != '\0' && name[2] != '.')) {
      return false;
    }
    (name[1] == 'x' ? last_code_ : last_data_) = at;
    return true;
  }

 private:
  const ElfFile& file_;
  const Elf64_Shdr& names_;
  uint32_t last_code_ = UINT32_MAX;
  uint32_t last_data_ = UINT32_MAX;
  uint32_t start_ = 0;
  std::string text_;
};

}  // namespace

// Collects the innermost of the given functions that contain `address`.
class SymbolTable::Aliases {
 public:
  explicit Aliases(uint32_t wanted) : address(wanted) {}

  void Offer(const Function& function) {
    // A linker can fold thousands of identical functions into one.
    constexpr size_t kMaxAliases = 32;
    if (function.start > address) return;
    last_start_ = std::max(last_start_, function.start);
    if (address - function.start >= function.size) return;
    if (function.is_sized == 0 && function.start < last_start_) return;
    std::vector<Function>& found = function.is_sized != 0 ? sized : unsized_;
    if (!found.empty() && function.start > found[0].start) found.clear();
    if (found.empty() ||
        (function.start == found[0].start && found.size() < kMaxAliases))
      found.push_back(function);
  }

  std::span<const Function> Best(bool starts_function) const {
    const bool reaches =
        !unsized_.empty() &&
        unsized_[0].start == (starts_function ? address : last_start_);
    return sized.empty() && reaches ? unsized_ : sized;
  }

  const uint32_t address;
  std::vector<Function> sized;

 private:
  std::vector<Function> unsized_;
  uint32_t last_start_ = 0;  // Of any symbol at or before `address`.
};

std::optional<SymbolTable::Function> SymbolTable::AsFunction(
    const Elf64_Sym& symbol) const {
  constexpr uint64_t kLargest = (1 << 30) - 1;
  constexpr uint64_t kFarthestReach = 64 << 10;
  const int type = ELF64_ST_TYPE(symbol.st_info);
  if (symbol.st_shndx == SHN_UNDEF || symbol.st_value > UINT32_MAX ||
      (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)) {
    return std::nullopt;
  }
  // Assembly often gives a function neither a size nor a type.
  uint64_t size = symbol.st_size;
  if (size == 0 || type == STT_NOTYPE) {
    const Elf64_Shdr section =
        file_.Section(symbol.st_shndx).value_or(Elf64_Shdr{});
    const uint64_t offset = symbol.st_value - section.sh_addr;
    const bool in_code =
        (section.sh_flags & SHF_EXECINSTR) != 0 && offset < section.sh_size;
    if (!in_code && type == STT_NOTYPE) return std::nullopt;
    if (size == 0)
      size = std::min(in_code ? section.sh_size - offset : 1, kFarthestReach);
  }
  return Function{static_cast<uint32_t>(symbol.st_value),
                  static_cast<uint32_t>(std::min(size, kLargest)),
                  symbol.st_size != 0,
                  ELF64_ST_BIND(symbol.st_info) == STB_LOCAL, symbol.st_name};
}

void SymbolTable::ForEachSymbol(
    absl::FunctionRef<void(const Elf64_Sym&)> visit) const {
  std::vector<Elf64_Sym> batch(2048);
  const uint64_t count =
      std::min<uint64_t>(symbols_.sh_size / sizeof(Elf64_Sym), UINT32_MAX);
  for (uint64_t number = 0; number < count;) {
    const size_t read =
        file_.Read(symbols_.sh_offset + number * sizeof(Elf64_Sym),
                   batch.data(),
                   std::min(count - number, batch.size()) * sizeof(Elf64_Sym)) /
        sizeof(Elf64_Sym);
    if (read == 0) return;
    number += read;
    for (const Elf64_Sym& symbol : std::span(batch).first(read)) visit(symbol);
  }
}

template <typename Visit>
void SymbolTable::ForEachFunction(Visit visit) const {
  MappingSymbols mapping(file_, names_);
  ForEachSymbol([&](const Elf64_Sym& symbol) {
    const auto function = AsFunction(symbol);
    if (function && !mapping.Has(symbol)) visit(*function);
  });
}

SymbolTable::SymbolTable(ElfFile file, uint32_t type, MemoryBudget* memory)
    : file_(std::move(file)), memory_(memory), group_sizes_(kGroups) {
  const auto symbols = file_.FirstSection(type);
  const auto names = symbols ? file_.Section(symbols->sh_link) : std::nullopt;
  if (!symbols || !names) return;
  symbols_ = *symbols;
  names_ = *names;
  ForEachFunction([&](const Function& function) {
    for (; function.start >> group_shift_ >= kGroups; ++group_shift_) {
      for (size_t i = 1; i < kGroups; ++i)
        group_sizes_[i / 2] += std::exchange(group_sizes_[i], 0);
    }
    ++group_sizes_[function.start >> group_shift_];
    ++functions_;
    longest_ = std::max<uint32_t>(longest_, function.size);
  });
}

SymbolTable::~SymbolTable() {
  if (reserved_) memory_->Release(IndexBytes());
}

size_t SymbolTable::IndexBytes() const { return functions_ * sizeof(Function); }

bool SymbolTable::TryToIndex() {
  if (!group_ends_.empty()) return true;
  if (memory_ != nullptr && !reserved_) {
    reserved_ = memory_->TryReserve(IndexBytes());
    if (!reserved_) return false;
  }
  index_.resize(functions_);
  group_ends_.resize(kGroups);
  std::exclusive_scan(group_sizes_.begin(), group_sizes_.end(),
                      group_ends_.begin(), 0U);
  ForEachFunction([&](const Function& function) {
    // The file may have changed since it was counted.
    const size_t group = function.start >> group_shift_;
    if (group < kGroups && group_ends_[group] < index_.size())
      index_[group_ends_[group]++] = function;
  });
  std::inclusive_scan(group_sizes_.begin(), group_sizes_.end(),
                      group_ends_.begin());
  return true;
}

void SymbolTable::Search(Aliases& aliases) const {
  const uint32_t lowest = aliases.address - std::min(aliases.address, longest_);
  for (size_t end =
           std::min<size_t>((aliases.address >> group_shift_) + 1, kGroups);
       end > lowest >> group_shift_ && aliases.sized.empty(); --end) {
    for (const Function& function : std::span(index_)
                                        .first(group_ends_[end - 1])
                                        .last(group_sizes_[end - 1])) {
      aliases.Offer(function);
    }
  }
}

std::vector<uint32_t> SymbolTable::FindNames(std::string_view prefix) const {
  constexpr uint64_t kPiece = 256 << 10;
  const uint64_t end = std::min<uint64_t>(names_.sh_size, UINT32_MAX);
  std::vector<uint32_t> offsets;
  for (uint64_t start = 0; start < end; start += kPiece) {
    const std::string text =
        file_.Read(names_.sh_offset + start,
                   std::min(end - start, kPiece + prefix.size()));
    if (text.empty()) break;
    // A name may be stored as the end of a longer one.
    for (size_t at = text.find(prefix); at < kPiece;
         at = text.find(prefix, at + 1)) {
      offsets.push_back(start + at);
    }
  }
  return offsets;
}

std::string SymbolTable::NameAt(uint32_t offset) const {
  constexpr size_t kLongest = 4096;
  if (offset >= names_.sh_size) return {};
  std::string name;
  for (const size_t size : {size_t{256}, kLongest}) {
    name = file_.Read(names_.sh_offset + offset,
                      std::min(names_.sh_size - offset, size));
    // A version may follow, as in "write@@GLIBC_2.2.5".
    const size_t end = std::min(name.find('\0'), name.find('@'));
    if (end != std::string::npos) return name.substr(0, end);
  }
  return name.size() == kLongest ? name : "";
}

SymbolTable::Match SymbolTable::At(uint64_t address, bool starts_function) {
  if (address > UINT32_MAX) return {};
  Aliases aliases(address);
  if (TryToIndex()) {
    Search(aliases);
  } else {
    ForEachFunction([&](const Function& function) { aliases.Offer(function); });
  }
  std::string best;
  std::tuple<bool, size_t, size_t> best_rank;
  for (const Function& function : aliases.Best(starts_function)) {
    std::string name = NameAt(function.name);
    // The public name is exported, has the fewest underscores, and is short.
    const std::tuple rank(function.is_local != 0, name.find_first_not_of('_'),
                          name.size());
    if (name.empty() || (!best.empty() && rank >= best_rank)) continue;
    best = std::move(name);
    best_rank = rank;
  }
  return {std::move(best), !aliases.sized.empty()};
}

}  // namespace jfrw::native
