#include "samplers/cpu/cpu_alarm.h"

#include <pthread.h>

#include "base/status.h"
#include "base/thread.h"

namespace jfrw::internal {

absl::Status CpuAlarm::Set(int signal, int64_t cpu_nanos) {
  sigset_t blocked;
  sigemptyset(&blocked);
  // Our threads start with these blocked, for the host's sake.
  if (IsDescriptorSignal(signal)) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  if (sigismember(&blocked, signal) != 0)
    return absl::FailedPreconditionError("the signal is blocked");
  JFRW_RETURN_IF_ERROR(
      timer_.Create(CLOCK_PROCESS_CPUTIME_ID, CurrentThreadId(), signal, *this)
          .status());
  return timer_.Start(cpu_nanos, /*period=*/0);
}

}  // namespace jfrw::internal
