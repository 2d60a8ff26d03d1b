#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_MODULE_SYMBOLS_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_MODULE_SYMBOLS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "recorder/memory_budget.h"
#include "samplers/native/module_file.h"
#include "samplers/native/symbols/symbol_table.h"

namespace jfrw::native {

inline constexpr char kDebugDirectory[] = "/usr/lib/debug";

// The best symbol tables that can be found for one module. Inside a host, use
// it only on a DescriptorThread.
class ModuleSymbols {
 public:
  // `memory` may be null.
  ModuleSymbols(ModuleFile module, const std::string& debug_directory,
                MemoryBudget* memory);
  ModuleSymbols(const ModuleSymbols&) = delete;
  ModuleSymbols& operator=(const ModuleSymbols&) = delete;
  ~ModuleSymbols();

  const ModuleFile& module() const { return module_; }

  // False if a new search would give other tables: the file was overwritten in
  // place, or was missing and is back.
  bool IsCurrent() const;

  // Mangled, or "". See SymbolTable::At().
  std::string NameAt(uint64_t address, bool starts_function);

  std::vector<const SymbolTable*> tables() const;

  // Holds no descriptor after this, until the next call above.
  void Release() const;

 private:
  void UnpackDebugData(const ElfFile& file);

  const ModuleFile module_;
  MemoryBudget* const memory_;
  std::optional<SymbolTable> table_;
  Fingerprint table_file_;  // Not the module's if that is a debug file.
  // From .gnu_debugdata, which has just the functions that .dynsym lacks.
  std::string debug_data_;
  std::optional<SymbolTable> debug_table_;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_MODULE_SYMBOLS_H_
