#include "base/wakeup.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

#include "base/keep_errno.h"

namespace jfrw::internal {

void Wakeup::Notify() noexcept {
  if (state_.exchange(kNotified) != kAsleep) return;
  const KeepErrno keep_errno;
  syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
}

void Wakeup::WaitUntil(SteadyClock::time_point deadline) noexcept {
  const int64_t nanos =
      std::chrono::nanoseconds(deadline - SteadyClock::now()).count();
  State expected = kAwake;
  if (nanos > 0 && state_.compare_exchange_strong(expected, kAsleep)) {
    const timespec timeout{nanos / 1'000'000'000, nanos % 1'000'000'000};
    syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, kAsleep, &timeout);
  }
  state_.exchange(kAwake);  // A read too, to acquire from Notify().
}

}  // namespace jfrw::internal
