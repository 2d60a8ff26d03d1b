#include "samplers/cpu/cpu_alarm.h"

#include <pthread.h>

#include "base/status.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"
#include "samplers/cpu/thread_timer.h"

namespace jfrw::internal {

CpuAlarm::~CpuAlarm() {
  route_.Close();
  if (timer_) timer_delete(*timer_);
}

absl::Status CpuAlarm::Set(int signal, int64_t cpu_nanos) {
  sigset_t blocked;
  sigemptyset(&blocked);
  // Our threads start with these blocked, for the host's sake.
  if (IsDescriptorSignal(signal)) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  if (sigismember(&blocked, signal) != 0)
    return absl::FailedPreconditionError("the signal is blocked");
  JFRW_ASSIGN_OR_RETURN(const sigval cookie, route_.Open(*this));
  JFRW_ASSIGN_OR_RETURN(
      const timer_t timer,
      CreateTimer(CLOCK_PROCESS_CPUTIME_ID, CurrentThreadId(), signal, cookie));
  timer_ = timer;
  const itimerspec once{{}, ToTimespec(cpu_nanos)};
  if (timer_settime(timer, 0, &once, nullptr) == 0) return absl::OkStatus();
  return SystemError("cannot set a timer");
}

}  // namespace jfrw::internal
