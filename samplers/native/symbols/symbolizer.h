#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOLIZER_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOLIZER_H_

#include <cstdint>
#include <string_view>

#include "recorder/memory_budget.h"
#include "samplers/native/module_file.h"

namespace jfrw::native {

// Names functions from ELF symbol tables. One thread.
class Symbolizer {
 public:
  // Its indexes are reserved from `memory`, which may be null.
  explicit Symbolizer(MemoryBudget* memory);

  struct Name {
    std::string_view module;    // The file's base name.
    std::string_view function;  // Demangled; empty if no symbol is there.
  };
  // `address` is as in the file. The text is valid until the next call.
  Name Find(const ModuleFile& file, uint64_t address);
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOLIZER_H_
