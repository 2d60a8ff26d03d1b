// Finds a function's code with the parts and clones that the compiler has made
// of it, such as `f.cold` and `f.constprop.0`. Inside a host, call these only
// on a DescriptorThread.
#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_FUNCTION_PARTS_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_FUNCTION_PARTS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "samplers/native/symbols/module_symbols.h"

namespace jfrw::native {

struct FunctionParts {
  struct Part {
    uint64_t start;  // As in the file.
    uint64_t size;
  };
  std::vector<Part> parts;
  bool is_exported = false;
  // An IFUNC, whose symbol is only the code that chooses an implementation.
  bool is_indirect = false;
  // From PartsAt(), if the address is the PLT entry of this symbol.
  std::string import;
};

// Of every function that has the symbol `name`.
FunctionParts PartsNamed(const ModuleSymbols& symbols, std::string_view name);

// Of the one function that holds `address`.
FunctionParts PartsAt(const ModuleSymbols& symbols, uint64_t address);

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_FUNCTION_PARTS_H_
