#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_SLEEP_CHECK_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_SLEEP_CHECK_H_

#include <chrono>
#include <optional>

#include "clocks/thread_cpu_clock.h"
#include "samplers/stack_walker.h"

namespace jfrw::jvm {

// Exists while the calling thread walks another that is asleep. A stack keeps
// its classes and nmethods alive only until its thread wakes. So a walk asks
// MayHaveWoken() after it has read something and before it lets other walks use
// that.
class SleepCheck {
 public:
  explicit SleepCheck(const SleepingThread& thread) noexcept;
  SleepCheck(const SleepCheck&) = delete;
  SleepCheck& operator=(const SleepCheck&) = delete;
  ~SleepCheck();

  // False if the thread has slept at that place since the check was made, or if
  // the calling thread has no check; then it is async-signal-safe.
  static bool MayHaveWoken() noexcept;

  // Whether that has returned true.
  bool failed() const { return failed_; }

 private:
  bool IsAtItsPlace() const;

  const SleepingThread thread_;
  const ThreadCpuClock clock_;
  const std::optional<std::chrono::nanoseconds> cpu_time_;
  bool has_checked_place_ = false;
  bool failed_ = false;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_SLEEP_CHECK_H_
