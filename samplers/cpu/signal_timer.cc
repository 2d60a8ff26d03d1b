#include "samplers/cpu/signal_timer.h"

#include <cerrno>
#include <cstddef>
#include <cstring>

#include "base/status.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"

namespace jfrw::internal {

absl::StatusOr<sigval> SignalTimer::Create(clockid_t clock, pid_t thread,
                                           int signal,
                                           SignalReceiver& receiver) {
  sigevent event{};
  JFRW_ASSIGN_OR_RETURN(event.sigev_value, route_.Open(receiver));
  event.sigev_signo = signal;
  event.sigev_notify = SIGEV_THREAD_ID;
  // The kernel's next field, which each C library names differently.
  std::memcpy(reinterpret_cast<char*>(&event) +
                  offsetof(sigevent, sigev_notify) + sizeof event.sigev_notify,
              &thread, sizeof thread);
  if (timer_t timer{}; timer_create(clock, &event, &timer) == 0) {
    timer_ = timer;
    return event.sigev_value;
  }
  if (errno == EINVAL && !ThreadExists(thread)) return ThreadHasExited();
  if (errno != EAGAIN) return SystemError("cannot create a timer");
  return absl::ResourceExhaustedError(
      "the limit on timers is reached; raise RLIMIT_SIGPENDING (ulimit -i)");
}

absl::Status SignalTimer::Start(int64_t delay, int64_t period) const {
  const itimerspec when{ToTimespec(period), ToTimespec(delay)};
  if (timer_ && timer_settime(*timer_, 0, &when, nullptr) == 0)
    return absl::OkStatus();
  return errno == ESRCH ? ThreadHasExited() : SystemError("cannot set a timer");
}

void SignalTimer::RestartAt(int64_t time, int64_t period) const noexcept {
  const itimerspec when{ToTimespec(period), ToTimespec(time)};
  if (timer_) timer_settime(*timer_, TIMER_ABSTIME, &when, nullptr);
}

bool SignalTimer::IsRunning() const {
  itimerspec state{};
  return timer_ && timer_gettime(*timer_, &state) == 0 &&
         ToNanos(state.it_value) != 0;
}

void SignalTimer::Close() noexcept {
  route_.Close();  // First, since the receiver may restart the timer.
  if (timer_) timer_delete(*timer_);
  timer_.reset();
}

}  // namespace jfrw::internal
