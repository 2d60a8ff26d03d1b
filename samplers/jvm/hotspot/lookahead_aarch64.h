#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_LOOKAHEAD_AARCH64_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_LOOKAHEAD_AARCH64_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "samplers/native/cursor.h"

namespace jfrw::jvm::aarch64 {

// Finds out where generated code keeps its return address, by emulating the
// instructions that come next. HotSpot describes its frames only at calls, but
// every path from an instruction must agree on the stack, so following any one
// is enough.
//
// It emulates the instructions that compute addresses and that move registers
// to and from the stack. The result of any other is 0, which stands for an
// unknown value. Return addresses keep the signature that they had. It runs on
// any processor. Use it only inside Guarded(). Async-signal-safe.
class Lookahead {
 public:
  // x0 to x30 by their numbers, and then the stack pointer.
  enum Register : uint8_t { kFp = 29, kLr = 30, kSp = 31, kNone = 32 };
  using Registers = std::array<uintptr_t, 32>;

  // What has just been emulated.
  enum class Event : uint8_t {
    kReturn,  // To target().
    kJump,    // Out of `code` to target(), or to an unknown address.
    kCall,    // As if it had returned.
    kEnter,   // x29 has been computed from sp.
    kSetSp,   // sp has been computed from another register, source().
    kStackPointerUnchanged,  // For `max_unchanged_steps` instructions.
    kCannotFollow,           // A trap with no way around, or too many steps.
  };

  // Starts at the cursor's pc. The cursor only serves to read the stack.
  Lookahead(native::Cursor& cursor, const Registers& registers,
            native::Extent code, int max_unchanged_steps) noexcept
      : cursor_(cursor),
        code_(code),
        max_unchanged_steps_(max_unchanged_steps),
        pc_(cursor.pc),
        registers_(registers) {}

  Event Run() noexcept;

  // Goes back to the last conditional branch that was not taken, and takes it.
  // Only sp, x29 and x30 are restored. False if there is none.
  bool TakeLastBranch() noexcept;

  uintptr_t pc() const noexcept { return pc_; }
  uintptr_t Get(uint8_t number) const noexcept { return registers_[number]; }
  uintptr_t target() const noexcept { return target_; }
  // After kReturn, kJump or kSetSp, the register that had the address, or
  // kNone.
  uint8_t source() const noexcept { return source_; }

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

  struct Fork {
    uintptr_t pc = 0, sp = 0, fp = 0, lr = 0;
  };

  // One for each group of the A64 encoding.
  std::optional<Event> Branch(uint32_t word) noexcept;
  std::optional<Event> ComputeWithImmediate(uint32_t word) noexcept;
  std::optional<Event> ComputeWithRegisters(uint32_t word) noexcept;
  void Transfer(uint32_t word) noexcept;

  void BranchConditionally(uintptr_t target) noexcept;
  std::optional<Event> Jump(uintptr_t target, uint8_t source) noexcept;
  Event Call() noexcept;
  std::optional<Event> Trap() noexcept;
  // Writes the result of `word`, which was computed from the register `source`.
  std::optional<Event> SetResult(uint32_t word, uintptr_t value, uint8_t source,
                                 bool may_be_sp) noexcept;
  void TransferPair(uint32_t word) noexcept;
  void TransferOne(uint32_t word) noexcept;
  void TransferVectors(uint32_t word) noexcept;
  // Loads or stores a general register, whole or in part.
  void Move(uint8_t number, uintptr_t address, bool load, bool whole) noexcept;

  // In these two, register 31 is the zero register.
  uintptr_t Operand(uint8_t number) const noexcept {
    return number == kSp ? 0 : registers_[number];
  }
  void Set(uint8_t number, uintptr_t value) noexcept {
    if (number != kSp) registers_[number] = value;
  }

  bool OnStack(uintptr_t address) const noexcept;
  size_t WriteTo(uintptr_t address) const noexcept;  // Or `write_count_`.
  void Store(uintptr_t address, uintptr_t value) noexcept;

  native::Cursor& cursor_;
  const native::Extent code_;
  const int max_unchanged_steps_;
  int unchanged_steps_ = 0;
  int steps_ = 0;
  // 0, so no branch is taken, until a loop is met.
  uint32_t branch_random_ = 0;
  uint8_t source_ = kNone;
  uintptr_t pc_;
  uintptr_t target_ = 0;
  Fork fork_;
  Registers registers_;
  size_t write_count_ = 0;
  Write writes_[40];
};

}  // namespace jfrw::jvm::aarch64

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_LOOKAHEAD_AARCH64_H_
