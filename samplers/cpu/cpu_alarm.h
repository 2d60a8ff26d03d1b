#ifndef JFRW_SAMPLERS_CPU_CPU_ALARM_H_
#define JFRW_SAMPLERS_CPU_CPU_ALARM_H_

#include <cstdint>

#include "absl/status/status.h"
#include "base/wakeup.h"
#include "samplers/cpu/signal_timer.h"

namespace jfrw::internal {

// Wakes a thread once the process has used some CPU. While it is set, Linux
// advances the process's CPU clock only at ticks and context switches, so keep
// it to times when the process is idle.
class CpuAlarm final : private SignalReceiver {
 public:
  explicit CpuAlarm(Wakeup& wakeup) : wakeup_(wakeup) {}
  ~CpuAlarm() { timer_.Close(); }

  // The calling thread will get `signal`, which is from ClaimSignal(). Once.
  absl::Status Set(int signal, int64_t cpu_nanos);

 private:
  void OnSignal(Expiries /*expiries*/,
                const ucontext_t& /*context*/) noexcept override {
    wakeup_.Notify();
  }

  Wakeup& wakeup_;
  SignalTimer timer_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_CPU_ALARM_H_
