#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOL_TABLE_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOL_TABLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "recorder/memory_budget.h"
#include "samplers/native/symbols/elf_file.h"

namespace jfrw::native {

// The functions in one of a file's symbol tables. Names stay in the file.
class SymbolTable {
 public:
  // `type` is SHT_SYMTAB or SHT_DYNSYM. While `memory` refuses room for an
  // index, each search reads the whole table. Null stands for no limit.
  SymbolTable(ElfFile file, uint32_t type, MemoryBudget* memory);
  SymbolTable(const SymbolTable&) = delete;
  SymbolTable& operator=(const SymbolTable&) = delete;
  ~SymbolTable();

  struct Match {
    std::string name;  // Mangled; empty if there is none.
    bool is_sized = false;
  };
  // The innermost function that holds `address`. Failing that, a symbol of size
  // 0, which reaches to the next symbol or the end of its section; but only to
  // its first byte if some function is known to start at `address`.
  Match At(uint64_t address, bool starts_function);

  // Shows every entry, in the table's order.
  void ForEachSymbol(absl::FunctionRef<void(const Elf64_Sym&)> visit) const;
  // The name at an offset in the string table, without its version.
  std::string NameAt(uint32_t offset) const;
  // The offsets there, in order, of the names that start with `prefix`.
  std::vector<uint32_t> FindNames(std::string_view prefix) const;

  const ElfFile& file() const { return file_; }

 private:
  // One that starts in the first 4 GiB; the rest have no name.
  struct Function {
    uint32_t start;
    uint32_t size : 30;
    uint32_t is_sized : 1;  // Otherwise `size` is how far it may reach.
    uint32_t is_local : 1;
    uint32_t name;
  };
  class Aliases;

  std::optional<Function> AsFunction(const Elf64_Sym& symbol) const;
  template <typename Visit>
  void ForEachFunction(Visit visit) const;
  size_t IndexBytes() const;
  bool TryToIndex();
  void Search(Aliases& aliases) const;

  const ElfFile file_;
  MemoryBudget* const memory_;
  Elf64_Shdr symbols_{};
  Elf64_Shdr names_{};
  uint32_t longest_ = 0;
  bool reserved_ = false;

  // Sorting a JVM's functions would take longer than all the searches. So they
  // are only grouped by where they start, in up to kGroups equal ranges.
  static constexpr size_t kGroups = 2048;
  int group_shift_ = 8;
  std::vector<uint32_t> group_sizes_;
  size_t functions_ = 0;
  std::vector<Function> index_;
  std::vector<uint32_t> group_ends_;  // In `index_`.
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOL_TABLE_H_
