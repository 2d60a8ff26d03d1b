#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_LOOKAHEAD_X86_64_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_LOOKAHEAD_X86_64_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "samplers/native/cursor.h"
#include "samplers/native/instruction_x86_64.h"

namespace jfrw::jvm {

using native::Instruction;

// Finds out where generated code keeps its return address, by emulating the
// instructions that come next. HotSpot describes its frames only at calls, but
// every path from an instruction must agree on the stack, so following any one
// is enough.
//
// It emulates the few instructions that move stack and frame pointers and
// return addresses, and skips the rest. Use it only inside Guarded().
// Async-signal-safe.
class Lookahead {
 public:
  enum Register : uint8_t { kRbx = 3, kRsp = 4, kRbp = 5, kR13 = 13 };

  // What has just been emulated, or for the first four, what comes next.
  enum class Event : uint8_t {
    kReturn,
    kJumpOut,  // Of `code`, to a fixed address.
    kJumpToRegister,
    kJumpThroughMemory,
    kCall,   // As if it had returned.
    kEnter,  // mov rbp, rsp
    kLeave,
    kStackPointerUnchanged,  // For `max_unchanged_steps` instructions.
    kCannotFollow,  // A trap, an unknown instruction, or too many steps.
  };

  Lookahead(native::Cursor& cursor, native::Extent code,
            int max_unchanged_steps) noexcept;

  Event Run() noexcept;
  // Lets Run() continue after kStackPointerUnchanged. The limit on all steps
  // still holds.
  void ResetUnchangedSteps() noexcept { unchanged_steps_ = 0; }

  uintptr_t pc() const noexcept { return pc_; }
  uintptr_t Get(Register which) const noexcept { return registers_[which]; }
  uintptr_t jump_target() const noexcept { return jump_target_; }

  // What was last popped, if the stack pointer has not moved since; else 0.
  uintptr_t just_popped() const noexcept {
    return registers_[kRsp] == popped_end_ ? popped_ : 0;
  }

  // A word of the stack as it would now be, or 0.
  uintptr_t Word(uintptr_t address) noexcept;
  bool Wrote(uintptr_t address) const noexcept {
    return WriteTo(address) < write_count_;
  }

 private:
  struct Write {
    int32_t place;  // From the cursor's stack pointer.
    uintptr_t value;
  } __attribute__((packed));

  std::optional<Event> Branch(const Instruction& instruction) noexcept;
  std::optional<Event> Move(const Instruction& instruction) noexcept;
  bool OnStack(uintptr_t address) const noexcept;
  size_t WriteTo(uintptr_t address) const noexcept;  // Or `write_count_`.
  void Store(uintptr_t address, uintptr_t value) noexcept;
  uintptr_t Pop() noexcept;

  native::Cursor& cursor_;
  const native::Extent code_;
  const int max_unchanged_steps_;
  int unchanged_steps_ = 0;
  int steps_ = 0;
  // 0, so no branch is taken, until a loop is met.
  uint32_t branch_random_ = 0;
  uintptr_t pc_;
  uintptr_t jump_target_ = 0;
  uintptr_t popped_ = 0;
  uintptr_t popped_end_ = 0;
  uintptr_t registers_[Instruction::kNoRegister + 1] = {};
  size_t write_count_ = 0;
  Write writes_[40];
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_LOOKAHEAD_X86_64_H_
