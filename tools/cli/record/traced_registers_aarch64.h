#ifndef JFRW_TOOLS_CLI_RECORD_TRACED_REGISTERS_AARCH64_H_
#define JFRW_TOOLS_CLI_RECORD_TRACED_REGISTERS_AARCH64_H_

#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace jfrw::cli {

struct TracedRegisters {
  // Whether the thread was in a futex wait without a timeout. The kernel has
  // already moved back to the call's instruction, which is `code`. With a
  // timeout, it would go on to replace our call with restart_syscall().
  bool RewindFutexWait(uint64_t code) const {
    constexpr uint32_t kSupervisorCall = 0xD4000001;
    return static_cast<uint32_t>(code) == kSupervisorCall &&
           x[8] == SYS_futex && x[3] == 0;
  }

  void SetCall(uint64_t number, const std::array<uint64_t, 4>& arguments) {
    x[8] = number;
    std::ranges::copy(arguments, x);
  }

  uint64_t result() const { return x[0]; }
  uint64_t pc() const { return program_counter; }
  uint64_t sp() const { return stack_pointer; }

  // The kernel's user_pt_regs.
  uint64_t x[31];
  uint64_t stack_pointer;
  uint64_t program_counter;
  uint64_t state;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_TRACED_REGISTERS_AARCH64_H_
