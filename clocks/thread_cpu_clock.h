#ifndef JFRW_CLOCKS_THREAD_CPU_CLOCK_H_
#define JFRW_CLOCKS_THREAD_CPU_CLOCK_H_

#include <pthread.h>
#include <sys/types.h>

#include <chrono>
#include <ctime>
#include <optional>

#include "absl/status/statusor.h"

namespace jfrw {

// The CPU time of one thread of this process, readable from any other.
class ThreadCpuClock {
 public:
  // `thread` must not have been joined, or have exited while detached.
  static absl::StatusOr<ThreadCpuClock> Of(pthread_t thread);

  // The same clock, for a thread known only by the kernel's id.
  // Async-signal-safe.
  static ThreadCpuClock OfKernelThread(pid_t id) noexcept;

  // Nothing once the thread has exited. Async-signal-safe.
  std::optional<std::chrono::nanoseconds> Read() const noexcept;

  // For timer_create().
  clockid_t id() const { return id_; }

 private:
  explicit ThreadCpuClock(clockid_t id) : id_(id) {}

  clockid_t id_;
};

}  // namespace jfrw

#endif  // JFRW_CLOCKS_THREAD_CPU_CLOCK_H_
