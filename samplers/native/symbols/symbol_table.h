#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOL_TABLE_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOL_TABLE_H_

#include <elf.h>

#include <cstdint>
#include <string>
#include <vector>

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

  // The mangled name of the innermost function that holds `address`, or "".
  std::string NameAt(uint64_t address);

  const ElfFile& file() const { return file_; }

 private:
  struct Entry {
    uint32_t start;
    uint32_t size;
    uint32_t number;  // In the table.
  };

  template <typename Visit>
  void ForEachFunction(Visit visit) const;
  bool TryToIndex();
  // The aliases of the innermost function.
  std::vector<Elf64_Sym> Scan(uint64_t address) const;
  std::vector<Elf64_Sym> Search(uint32_t address) const;
  std::string NameOf(const Elf64_Sym& symbol) const;

  const ElfFile file_;
  MemoryBudget* const memory_;
  Elf64_Shdr symbols_{};
  Elf64_Shdr names_{};
  size_t functions_ = 0;
  uint64_t longest_ = 0;
  bool reserved_ = false;
  std::vector<Entry> index_;  // By start.
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOL_TABLE_H_
