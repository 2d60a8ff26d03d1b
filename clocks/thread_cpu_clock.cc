#include "clocks/thread_cpu_clock.h"

#include "base/fence.h"
#include "base/keep_errno.h"
#include "base/status.h"
#include "clocks/posix_clock.h"

namespace jfrw {

absl::StatusOr<ThreadCpuClock> ThreadCpuClock::Of(pthread_t thread) {
  return internal::NoThrow([&]() -> absl::StatusOr<ThreadCpuClock> {
    clockid_t id = 0;
    const int error = pthread_getcpuclockid(thread, &id);
    if (error == 0) return ThreadCpuClock(id);
    return internal::SystemError("cannot get a thread's CPU clock", error);
  });
}

ThreadCpuClock ThreadCpuClock::OfKernelThread(pid_t id) noexcept {
  // The kernel's encoding, which pthread_getcpuclockid() also returns.
  constexpr unsigned kOneThread = 4;
  constexpr unsigned kSchedulerTime = 2;
  return ThreadCpuClock(static_cast<clockid_t>(~static_cast<unsigned>(id) << 3 |
                                               kOneThread | kSchedulerTime));
}

std::optional<std::chrono::nanoseconds> ThreadCpuClock::Read() const noexcept {
  const internal::KeepErrno keep_errno;
  timespec time{};
  // Two equal readings vouch for what is read of the thread's memory between
  // them, and a system call is no barrier.
  internal::AcquireFence();
  if (clock_gettime(id_, &time) != 0) return std::nullopt;
  internal::AcquireFence();
  return std::chrono::nanoseconds(internal::ToNanos(time));
}

}  // namespace jfrw
