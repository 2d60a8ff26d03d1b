#ifndef JFRW_BASE_THREAD_H_
#define JFRW_BASE_THREAD_H_

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <string_view>
#include <thread>

#include "absl/status/statusor.h"

namespace jfrw::internal {

// If a fault raises one of these while it is blocked, the kernel kills the
// process.
inline constexpr int kFaultSignals[] = {SIGSEGV, SIGBUS,  SIGILL,
                                        SIGFPE,  SIGTRAP, SIGSYS};

inline sigset_t AllSignalsButFaults() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : kFaultSignals) sigdelset(&signals, fault);
  return signals;
}

// Starts one of our own threads. It blocks the signals that a host expects on
// its own threads, and the SIGPIPE and SIGXFSZ that our writes can raise.
// `name` is a literal of at most 15 bytes. `body` must not throw.
absl::StatusOr<std::thread> StartThread(const char* name,
                                        std::function<void()> body);

// The calling thread's kernel id (gettid). Async-signal-safe.
pid_t CurrentThreadId() noexcept;

// False once thread `id` of this process has exited.
bool ThreadExists(pid_t id) noexcept;

// The kernel's name for a thread (`comm`).
struct KernelThreadName {
  // Reads the calling thread's name. Async-signal-safe.
  void ReadCurrent() noexcept;
  std::string_view view() const noexcept { return text; }

  char text[16] = {};  // Ends in NUL.
};

}  // namespace jfrw::internal

#endif  // JFRW_BASE_THREAD_H_
