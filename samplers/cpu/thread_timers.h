#ifndef JFRW_SAMPLERS_CPU_THREAD_TIMERS_H_
#define JFRW_SAMPLERS_CPU_THREAD_TIMERS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <utility>

#include "absl/status/status.h"
#include "recorder/recorder.h"
#include "samplers/core/thread_registry.h"
#include "samplers/cpu/cpu_load.h"
#include "samplers/cpu/early_timer.h"
#include "samplers/cpu/thread_timer.h"

namespace jfrw::internal {

// A timer for each thread of a registry, whose lock guards them.
class ThreadTimers {
 public:
  ThreadTimers(Recorder& recorder, SampleWriter& samples,
               const TimerSettings& settings);

  // The floor of its account.
  static size_t PlannedMemory(size_t memory_limit);

  // Not while threads are added. When the thread of `early` is added, this
  // writes its samples and continues its timer.
  void TakeOver(std::unique_ptr<EarlyTimer> early) {
    early_ = std::move(early);
  }

  // Not while threads are added. Each then gets one of `events`, or failing
  // that a plain timer. Null for none.
  void UseClockEvents(std::unique_ptr<ClockEvents> events) {
    events_ = std::move(events);
  }
  const ClockEvents* clock_events() const { return events_.get(); }

  // These need the registry's lock.
  void Add(KernelThread& thread);
  void Remove(const KernelThread& thread);
  bool HasExited(const KernelThread& thread) const;
  // Writes the thread's overdue expiries, and its load if `load` is not null.
  // Returns its CPU time under the timer, or nothing if it has exited.
  std::optional<int64_t> Report(KernelThread& thread, bool is_last,
                                const CpuLoad* load);

  struct Coverage {
    // CPU time used by threads while they had a timer, in nanoseconds.
    int64_t cpu = 0;
    // Exited threads. Their CPU is estimated as expiries times the interval.
    int64_t estimates = 0;
    // Threads that have ever been refused a timer, even if they got one later.
    int64_t refused = 0;
  };
  // Report() for every thread. It also tries again to give the refused a timer.
  Coverage ReportAll(ThreadRegistry& threads, bool is_last,
                     const CpuLoad* load);

  // Why a thread was last refused a timer, or OK if none has been.
  absl::Status refusal() const;

 private:
  struct Entry {
    std::optional<ThreadTimer> timer;  // Empty if it was refused.
    CpuLoad::ThreadUsage usage;
  };

  // Makes the timer of `thread`, without arming it.
  ThreadTimer& MakeTimer(KernelThread& thread, Entry& entry);
  // Returns false if the timer was refused.
  bool Arm(KernelThread& thread, Entry& entry);

  SampleWriter& samples_;
  const TimerSettings settings_;
  MemoryAccount account_;
  std::unique_ptr<ClockEvents> events_;  // May be null.
  std::map<pid_t, Entry> entries_;
  std::mt19937_64 random_;
  std::unique_ptr<EarlyTimer> early_;  // May be null.

  mutable std::mutex mutex_;  // Guards what follows.
  Coverage totals_;  // All but the CPU time of the threads in `entries_`.
  absl::Status refusal_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_THREAD_TIMERS_H_
