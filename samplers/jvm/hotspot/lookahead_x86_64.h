#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_LOOKAHEAD_X86_64_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_LOOKAHEAD_X86_64_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "samplers/jvm/hotspot/instruction_x86_64.h"
#include "samplers/native/cursor_x86_64.h"

namespace jfrw::jvm {

// Finds out where generated code keeps its return address, by running it ahead
// on paper. HotSpot describes its frames only at calls, but every path from an
// instruction must agree on the stack, so following any one is enough.
//
// It carries out the few instructions that move stack and frame pointers and
// return addresses, and passes over the rest. Use it only inside Guarded().
// Async-signal-safe.
class Lookahead {
 public:
  enum Register : uint8_t { kRbx = 3, kRsp = 4, kRbp = 5, kR13 = 13 };

  // What has just been carried out, or for the first four, what comes next.
  enum class Event : uint8_t {
    kReturn,
    kJumpOut,  // Of `code`, to a fixed address.
    kJumpToRegister,
    kJumpThroughMemory,
    kCall,   // As if it had returned.
    kEnter,  // mov rbp, rsp
    kLeave,
    kCalm,  // `patience` instructions have left the stack pointer alone.
    kLost,  // A trap, an unknown instruction, or too long a way.
  };

  Lookahead(native::Cursor& cursor, native::Extent code, int patience) noexcept;

  Event Run() noexcept;
  // Lets Run() go on after kCalm. The limit behind kLost still holds.
  void RenewPatience() noexcept { calm_steps_ = 0; }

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
  const int patience_;
  int calm_steps_ = 0;
  int steps_ = 0;
  uint32_t coin_ = 0;  // Not 0 once we have gone round a loop.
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
