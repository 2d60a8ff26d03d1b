#ifndef JFRW_BASE_THREAD_H_
#define JFRW_BASE_THREAD_H_

#include <pthread.h>
#include <sys/types.h>

#include <bit>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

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

// As std::thread, which cannot be given the size of its stack. A thread that
// has not been joined is detached when this lets go of it.
class OwnThread {
 public:
  OwnThread() = default;
  explicit OwnThread(pthread_t handle) : handle_(handle) {}
  OwnThread(OwnThread&& other) noexcept { handle_.swap(other.handle_); }
  OwnThread& operator=(OwnThread other) noexcept {
    handle_.swap(other.handle_);
    return *this;
  }
  ~OwnThread() { detach(); }

  // NOLINTBEGIN(readability-identifier-naming): std::thread's names.
  bool joinable() const { return handle_.has_value(); }
  void join();
  void detach();
  // NOLINTEND(readability-identifier-naming)

  bool IsCurrent() const { return handle_ == pthread_self(); }

 private:
  std::optional<pthread_t> handle_;
};

// Starts one of our own threads. It blocks the signals that a host expects on
// its own threads, and the SIGPIPE and SIGXFSZ that our writes can raise.
// `name` is a literal of at most 15 bytes. `body` must not throw.
absl::StatusOr<OwnThread> StartThread(const char* name,
                                      std::function<void()> body);

// From 0 to 15, and evenly spread over threads. Async-signal-safe.
inline size_t ShardOfCurrentThread() noexcept {
  return std::bit_cast<uintptr_t>(pthread_self()) * 0x9E3779B97F4A7C15 >> 60;
}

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
