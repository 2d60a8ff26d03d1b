#ifndef JFRW_SAMPLERS_CPU_TIMER_SAMPLER_H_
#define JFRW_SAMPLERS_CPU_TIMER_SAMPLER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/status/statusor.h"
#include "recorder/recorder.h"
#include "samplers/core/sampler.h"
#include "samplers/core/thread_registry.h"
#include "samplers/cpu/clock_events.h"
#include "samplers/cpu/cpu_alarm.h"
#include "samplers/cpu/cpu_load.h"
#include "samplers/cpu/cpu_sampler.h"
#include "samplers/cpu/sample_writer.h"
#include "samplers/cpu/thread_timers.h"

namespace jfrw::internal {

// Samples the threads of a registry by their CPU time. It compares the
// process's CPU time with theirs, and reports the difference as lost.
class TimerSampler final : public Sampler, private ThreadObserver {
 public:
  // What its accounts' floors add up to.
  static size_t PlannedMemory(size_t memory_limit);

  // `options` has a walker, and a signal from ClaimSignal(). `recorder` and
  // `threads` must outlive the result. `early` may be null. With `clock`, perf
  // events take the samples, and IsDescriptorSignal() holds for the signal.
  static absl::StatusOr<std::unique_ptr<TimerSampler>> Start(
      Recorder& recorder, ThreadRegistry& threads,
      const CpuSamplerOptions& options,
      std::unique_ptr<EarlyTimer> early = nullptr,
      const ClockAccess* clock = nullptr);

  ~TimerSampler() override { Stop(); }

  // On return no timer is left, and the walker is not running.
  void Stop() noexcept override;

  SamplerStatistics statistics() const override;
  SampleWriter& samples() noexcept { return samples_; }
  CpuSamplerStatistics counts() const noexcept { return samples_.statistics(); }

 private:
  TimerSampler(Recorder& recorder, ThreadRegistry& threads,
               const CpuSamplerOptions& options);
  absl::Status Prepare(std::unique_ptr<EarlyTimer> early,
                       const ClockAccess* clock);

  void OnAdded(KernelThread& thread) override { timers_.Add(thread); }
  void OnRemoved(KernelThread& thread) override { timers_.Remove(thread); }
  void OnLeaving(KernelThread& thread) override;
  bool HasExited(const KernelThread& thread) override {
    return timers_.HasExited(thread);
  }
  void Poll(SteadyClock::time_point now) override;
  bool Rest(Wakeup& wakeup) override;

  // These need `mutex_`.
  // Writes the CPU time that has no sample. On the registry's files().
  void Audit(bool is_final, bool with_thread_loads);
  void AuditIfDue(SteadyClock::time_point now);
  void LogWarnings();
  void WarnOfClockEvents(const ClockEvents& events);

  Recorder& recorder_;
  ThreadRegistry& threads_;
  const TimerSettings settings_;
  SampleWriter samples_;
  CpuLoad load_;
  ThreadTimers timers_;
  Event<int64_t> unsampled_threads_;
  Subscription on_dump_;

  std::mutex mutex_;  // Guards what follows. Take it before the registry's.
  bool running_ = false;
  int64_t explained_cpu_ = 0;  // Used before the start, or reported as lost.
  int64_t cpu_at_audit_ = 0;
  int64_t reported_refusals_ = 0;
  uint64_t signals_at_check_ = 0;
  bool warned_of_refusal_ = false;
  bool warned_of_events_ = false;
  bool warned_of_rings_ = false;
  bool signal_is_ours_ = true;
  bool found_idle_ = false;        // By the last Poll().
  std::optional<CpuAlarm> alarm_;  // During a rest.
  SteadyClock::time_point next_second_;
  SteadyClock::time_point next_audit_;
  SteadyClock::time_point next_thread_loads_;
  SteadyClock::time_point last_handler_check_;
  SteadyClock::time_point next_handler_check_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_TIMER_SAMPLER_H_
