#ifndef JFRW_SAMPLERS_NATIVE_FRAME_PROGRAM_H_
#define JFRW_SAMPLERS_NATIVE_FRAME_PROGRAM_H_

#include <cstdint>

#include "samplers/native/dwarf_reader.h"
#include "samplers/native/registers.h"

namespace jfrw::native {

// How to get from one instruction's frame to its caller's. The canonical frame
// address (CFA) is the caller's stack pointer. The return address is the
// caller's kExtra if that is a link register, and else lies just below the CFA.
struct UnwindRule {
  enum Kind : uint8_t {
    kNone,      // The code has no rule that we can follow.
    kOffset,    // The CFA is `base` + `offset`.
    kIndirect,  // It is what that address holds, plus `addend`.
    kSignal,    // The stack pointer points to the kernel's signal frame.
    kRoot,      // The thread's outermost frame.
    kAtLeast,   // As kOffset, but the caller's stack pointer may be higher.
  };
  // Where the caller's value of a register is: at this offset from the CFA, or
  // one of the following.
  using Saved = SlotOffset;
  static constexpr Saved kUnchanged = 0;
  static constexpr Saved kLost = 1;
  static constexpr Saved kAtFp = 2;  // In a frame that has been realigned.
  static constexpr Saved kInRegister = 64;  // Plus its number.

  int32_t offset = 0;
  int16_t addend = 0;
  Saved fp = kUnchanged;
  Saved extra = kUnchanged;
  uint8_t base = kSp;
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
  uint8_t return_column = kHasLinkRegister ? kExtra : kPc;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_FRAME_PROGRAM_H_
