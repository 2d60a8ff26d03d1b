#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOLIZER_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOLIZER_H_

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "recorder/memory_budget.h"
#include "samplers/native/module_file.h"
#include "samplers/native/symbols/symbol_table.h"

namespace jfrw::native {

// Names functions from ELF symbol tables. One thread.
class Symbolizer {
 public:
  // Each has a descriptor and an index. The least recently used is closed.
  static constexpr size_t kMostOpenFiles = 16;

  // Its indexes are reserved from `memory`, which may be null.
  explicit Symbolizer(MemoryBudget* memory,
                      std::string debug_directory = "/usr/lib/debug");

  struct Name {
    std::string_view module;    // The file's base name.
    std::string_view function;  // Demangled; empty if no symbol is there.
  };
  // `address` is as in the file. The text is valid until the next call.
  Name Find(const ModuleFile& file, uint64_t address);

 private:
  struct OpenFile {
    Fingerprint module;
    std::string path;
    Fingerprint own;  // Differs from `module` in a separate debug file.
    std::unique_ptr<SymbolTable> table;
  };

  SymbolTable* TableOf(const ModuleFile& module);
  SymbolTable* Open(const ModuleFile& module);

  MemoryBudget* const memory_;
  const std::string debug_directory_;
  std::list<OpenFile> open_;  // The most recently used first.
  std::string module_;
  std::string function_;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOLIZER_H_
