#ifndef JFRW_BASE_WAKEUP_H_
#define JFRW_BASE_WAKEUP_H_

#include <atomic>
#include <chrono>
#include <cstdint>

namespace jfrw::internal {

using SteadyClock = std::chrono::steady_clock;

// Lets anyone, a signal handler included, wake one sleeping thread.
class Wakeup {
 public:
  // Ends the current or the next wait; what the caller wrote before is visible
  // after it. Async-signal-safe. A system call only if the thread is asleep.
  void Notify() noexcept;

  // Sleeps until Notify() or `deadline`, and may return early. One thread.
  void WaitUntil(SteadyClock::time_point deadline) noexcept;

 private:
  enum State : uint32_t { kAwake, kNotified, kAsleep };
  std::atomic<State> state_{kAwake};
};

}  // namespace jfrw::internal

#endif  // JFRW_BASE_WAKEUP_H_
