#ifndef JFRW_SAMPLERS_NATIVE_EH_FRAME_H_
#define JFRW_SAMPLERS_NATIVE_EH_FRAME_H_

#include <cstdint>
#include <optional>

#include "samplers/native/dwarf_reader.h"
#include "samplers/native/foreign_memory.h"
#include "samplers/native/frame_program.h"

namespace jfrw::native {

struct FunctionRule {
  uintptr_t function;  // Where it starts.
  UnwindRule rule;
  uint32_t size = 0;
};

// Looks `pc` up in the .eh_frame_hdr at `index`. Nothing if no function has it.
// Async-signal-safe. Whatever the tables hold, it reads only within `memory`,
// and through `foreign` unless that is null.
std::optional<FunctionRule> FindRule(Extent memory, uintptr_t index,
                                     uintptr_t pc,
                                     ForeignMemory* foreign = nullptr) noexcept;

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_EH_FRAME_H_
