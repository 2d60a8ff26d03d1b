#ifndef JFRW_TOOLS_PRELOAD_LATCH_H_
#define JFRW_TOOLS_PRELOAD_LATCH_H_

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>

#include "base/wakeup.h"

namespace jfrw::preload {

// Opens once, for any number of waiters. Async-signal-safe, and no
// cancellation point.
class Latch {
 public:
  // False if it was open already.
  bool Open() {
    const bool was_open = open_.exchange(1) != 0;
    syscall(SYS_futex, &open_, FUTEX_WAKE_PRIVATE, INT_MAX);
    return !was_open;
  }

  bool is_open() const { return open_.load() != 0; }

  void WaitUntil(internal::SteadyClock::time_point deadline) {
    const int64_t nanos = deadline.time_since_epoch().count();
    const timespec until{nanos / 1'000'000'000, nanos % 1'000'000'000};
    while (open_.load() == 0 && internal::SteadyClock::now() < deadline) {
      syscall(SYS_futex, &open_, FUTEX_WAIT_BITSET_PRIVATE, 0, &until, nullptr,
              FUTEX_BITSET_MATCH_ANY);
    }
  }

 private:
  std::atomic<uint32_t> open_{0};
};

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_LATCH_H_
