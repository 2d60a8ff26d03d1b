#include "tools/cli/record/signal_handler.h"

#include <linux/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"

namespace jfrw::cli {
namespace {

constexpr uint64_t kSyscallInstructionSize = 2;
constexpr uint64_t kRedZoneSize = 128;
constexpr uint64_t kKernelSigactionSize = 32;  // Starts with the handler.
constexpr uint64_t kKernelSigsetSize = 8;
constexpr int64_t kRestartSyscall = -512;  // The kernel's -ERESTARTSYS.
constexpr int kSyscallStop = SIGTRAP | 0x80;

// Not glibc's wrapper, whose headers for 2.17 lack PTRACE_SEIZE.
template <typename Data>
bool Trace(int request, pid_t thread, Data data, uint64_t address = 0) {
  return syscall(SYS_ptrace, request, thread, address, data) == 0;
}

}  // namespace

absl::StatusOr<uint64_t> ReadSignalHandler(pid_t thread, int signal) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &previous);
  const absl::Cleanup unblock = [&] {
    sigprocmask(SIG_SETMASK, &previous, nullptr);
  };
  if (!Trace(PTRACE_SEIZE, thread, uint64_t{PTRACE_O_TRACESYSGOOD}))
    return internal::SystemError("cannot trace it");
  uint64_t pending_signal = 0;  // One that stopped it, and that it must get.
  const absl::Cleanup detach = [&] {
    Trace(PTRACE_DETACH, thread, pending_signal);
  };
  const auto run_to = [&](int request, int expected_stop) {
    int status = 0;
    if (!Trace(request, thread, uint64_t{0}) ||
        waitpid(thread, &status, __WALL) != thread || !WIFSTOPPED(status)) {
      return false;
    }
    if (status >> 8 == expected_stop) return true;
    if (status >> 16 == 0) pending_signal = WSTOPSIG(status);
    return false;
  };

  absl::Status busy = absl::UnavailableError("its thread is busy");
  user_regs_struct waiting{};
  if (!run_to(PTRACE_INTERRUPT, PTRACE_EVENT_STOP << 8 | SIGTRAP) ||
      !Trace(PTRACE_GETREGS, thread, &waiting) ||
      waiting.orig_rax != SYS_futex ||
      static_cast<int64_t>(waiting.rax) != kRestartSyscall) {
    return busy;
  }
  // Both resume at the system call's instruction, with no restart pending.
  waiting.rip -= kSyscallInstructionSize;
  waiting.rax = SYS_futex;
  waiting.orig_rax = ~uint64_t{0};
  user_regs_struct asking = waiting;
  asking.rax = SYS_rt_sigaction;
  asking.rdi = signal;
  asking.rsi = 0;
  asking.rdx = waiting.rsp - kRedZoneSize - kKernelSigactionSize;
  asking.r10 = kKernelSigsetSize;
  const absl::Cleanup restore = [&] {
    Trace(PTRACE_SETREGS, thread, &waiting);
  };
  uint64_t handler = 0;
  const bool answered = Trace(PTRACE_SETREGS, thread, &asking) &&
                        run_to(PTRACE_SYSCALL, kSyscallStop) &&  // Entry.
                        run_to(PTRACE_SYSCALL, kSyscallStop) &&  // Exit.
                        Trace(PTRACE_GETREGS, thread, &asking) &&
                        asking.rax == 0 &&
                        Trace(PTRACE_PEEKDATA, thread, &handler, asking.rdx);
  if (answered) return handler;
  return busy;
}

}  // namespace jfrw::cli
