#ifndef JFRW_SAMPLERS_NATIVE_FRAME_PROGRAM_H_
#define JFRW_SAMPLERS_NATIVE_FRAME_PROGRAM_H_

#include <cstdint>

#include "samplers/native/dwarf_reader.h"

namespace jfrw::native {

// DWARF's numbers for the x86-64 registers that we follow.
enum Register : uint8_t { kRbx = 3, kRbp = 6, kRsp = 7, kRip = 16 };

// How to get from one instruction's frame to its caller's. The canonical frame
// address (CFA) is the caller's stack pointer, and the return address lies just
// below it.
struct UnwindRule {
  enum Kind : uint8_t {
    kNone,      // The code has no rule that we can follow.
    kOffset,    // The CFA is `base` + `offset`.
    kIndirect,  // It is what that address holds, plus `addend`.
    kSignal,    // The stack pointer points to a ucontext_t.
    kRoot,      // The thread's outermost frame.
  };
  // Where the caller's value of a register is: at this offset from the CFA, or
  // one of the following.
  using Saved = int16_t;
  static constexpr Saved kUnchanged = 0;
  static constexpr Saved kLost = 1;
  static constexpr Saved kAtRbp = 2;  // In a frame that has been realigned.

  int32_t offset = 0;
  int16_t addend = 0;
  Saved rbp = kUnchanged;
  Saved rbx = kUnchanged;
  uint8_t base = kRsp;
  Kind kind = kNone;
};

// A function's call frame instructions, with those of its CIE.
struct FrameProgram {
  // The rule at `pc`. Async-signal-safe, whatever the instructions are.
  UnwindRule RuleAt(uintptr_t pc) const noexcept;

  DwarfReader cie_instructions;
  DwarfReader fde_instructions;
  uintptr_t start;
  uint64_t code_factor;
  int64_t data_factor;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_FRAME_PROGRAM_H_
