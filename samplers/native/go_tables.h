// Reads the table of functions (pclntab) that Go 1.18 and later keep in memory,
// even in a stripped program. Everything here is async-signal-safe.
#ifndef JFRW_SAMPLERS_NATIVE_GO_TABLES_H_
#define JFRW_SAMPLERS_NATIVE_GO_TABLES_H_

#include <elf.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "samplers/native/dwarf_reader.h"

namespace jfrw::native {

// Where a module's tables are. All zero if it has none.
struct GoTables {
  uintptr_t text = 0;  // Functions' addresses are offsets from it.
  Extent names;
  Extent values;     // Programs that map an address to a value.
  Extent functions;  // An index by address, and then their records.
  uint32_t count = 0;
  uint32_t flags_offset = 0;  // In a record.
};

struct GoFunction {
  uintptr_t start = 0;
  std::string_view name;
  // How far it has moved the stack pointer, at this instruction.
  int32_t frame_bytes = 0;
  bool is_root = false;
  bool switches_stack = false;  // So `frame_bytes` may not apply.
};

// The address of the runtime.moduledata of a loaded module, or 0. It searches
// the initialized data, so it needs neither symbols nor section headers.
uintptr_t FindGoModule(uintptr_t bias,
                       std::span<const Elf64_Phdr> segments) noexcept;

GoTables TablesOf(uintptr_t go_module) noexcept;

// Whatever the tables hold, it reads only within their extents.
std::optional<GoFunction> FindGoFunction(const GoTables& tables,
                                         uintptr_t pc) noexcept;

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_GO_TABLES_H_
