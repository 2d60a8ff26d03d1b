#ifndef JFRW_TOOLS_CLI_RECORD_TRACED_REGISTERS_X86_64_H_
#define JFRW_TOOLS_CLI_RECORD_TRACED_REGISTERS_X86_64_H_

#include <sys/syscall.h>
#include <sys/user.h>

#include <array>
#include <cstdint>

namespace jfrw::cli {

struct TracedRegisters {
  // If the thread was in a futex wait without a timeout, makes these resume at
  // that call's instruction, with no restart pending. `code` is the word at pc.
  bool RewindFutexWait(uint64_t /*code*/) {
    constexpr uint64_t kSyscallInstructionSize = 2;
    constexpr int64_t kRestartSyscall = -512;  // The kernel's -ERESTARTSYS.
    if (all.orig_rax != SYS_futex ||
        static_cast<int64_t>(all.rax) != kRestartSyscall) {
      return false;
    }
    all.rip -= kSyscallInstructionSize;
    all.rax = SYS_futex;
    all.orig_rax = ~uint64_t{0};
    return true;
  }

  void SetCall(uint64_t number, const std::array<uint64_t, 4>& arguments) {
    all.rax = number;
    all.rdi = arguments[0];
    all.rsi = arguments[1];
    all.rdx = arguments[2];
    all.r10 = arguments[3];
  }

  uint64_t result() const { return all.rax; }
  uint64_t pc() const { return all.rip; }
  uint64_t sp() const { return all.rsp; }

  user_regs_struct all;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_TRACED_REGISTERS_X86_64_H_
