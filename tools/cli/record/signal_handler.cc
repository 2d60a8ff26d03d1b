#include "tools/cli/record/signal_handler.h"

#include <elf.h>
#include <linux/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "tools/cli/record/traced_registers.h"

namespace jfrw::cli {
namespace {

constexpr uint64_t kRedZoneSize = 128;
constexpr uint64_t kKernelSigactionSize = 32;  // Starts with the handler.
constexpr uint64_t kKernelSigsetSize = 8;
constexpr int kSyscallStop = SIGTRAP | 0x80;

// Not glibc's wrapper, whose headers for 2.17 lack PTRACE_SEIZE.
template <typename Data>
bool Trace(int request, pid_t thread, Data data, uint64_t address = 0) {
  return syscall(SYS_ptrace, request, thread, address, data) == 0;
}

bool Transfer(int request, pid_t thread, TracedRegisters& registers) {
  iovec place{&registers, sizeof registers};
  return Trace(request, thread, &place, NT_PRSTATUS);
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
  TracedRegisters waiting{};
  uint64_t code = 0;
  if (!run_to(PTRACE_INTERRUPT, PTRACE_EVENT_STOP << 8 | SIGTRAP) ||
      !Transfer(PTRACE_GETREGSET, thread, waiting) ||
      !Trace(PTRACE_PEEKTEXT, thread, &code, waiting.pc()) ||
      !waiting.RewindFutexWait(code)) {
    return busy;
  }
  const uint64_t answer = waiting.sp() - kRedZoneSize - kKernelSigactionSize;
  TracedRegisters asking = waiting;
  asking.SetCall(SYS_rt_sigaction,
                 {static_cast<uint64_t>(signal), 0, answer, kKernelSigsetSize});
  const absl::Cleanup restore = [&] {
    Transfer(PTRACE_SETREGSET, thread, waiting);
  };
  uint64_t handler = 0;
  const bool answered = Transfer(PTRACE_SETREGSET, thread, asking) &&
                        run_to(PTRACE_SYSCALL, kSyscallStop) &&  // Entry.
                        run_to(PTRACE_SYSCALL, kSyscallStop) &&  // Exit.
                        Transfer(PTRACE_GETREGSET, thread, asking) &&
                        asking.result() == 0 &&
                        Trace(PTRACE_PEEKDATA, thread, &handler, answer);
  if (answered) return handler;
  return busy;
}

}  // namespace jfrw::cli
