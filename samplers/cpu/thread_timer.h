#ifndef JFRW_SAMPLERS_CPU_THREAD_TIMER_H_
#define JFRW_SAMPLERS_CPU_THREAD_TIMER_H_

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>

#include "clocks/thread_cpu_clock.h"
#include "recorder/types.h"
#include "samplers/core/kernel_thread.h"
#include "samplers/cpu/clock_events.h"
#include "samplers/cpu/expiry_grid.h"
#include "samplers/cpu/sample_writer.h"
#include "samplers/cpu/signal_timer.h"

namespace jfrw::internal {

struct TimerSettings {
  int signal;
  int64_t interval;  // In nanoseconds, like `tick`.
  int64_t tick;
};

// How far a timer has come on its ExpiryGrid.
struct TimerProgress {
  int64_t origin = 0;   // The thread's clock at time 0 of the grid.
  int64_t claimed = 0;  // The expiries that are accounted for.
  std::optional<int64_t> expiries_before_start;  // Known at the first signal.
};

// How often the kernel looks at CPU timers.
int64_t KernelTickNanos();

// The timer on one thread's CPU clock. Invariant: each expiry is written once
// at most, as a sample or as lost. One caller at a time, alongside the handler.
class ThreadTimer final : private SignalReceiver {
 public:
  // With `events`, one of those takes the samples. The timer then never
  // expires, and only tells whether the thread is alive.
  ThreadTimer(KernelThread& thread, SampleWriter& samples,
              const TimerSettings& settings, uint64_t random,
              ClockEvents* events = nullptr);
  // Waits for a handler that is running.
  ~ThreadTimer() { timer_.Close(); }

  // Before Arm(): continues from an earlier timer that had the same `random`.
  void Resume(const TimerProgress& earlier);

  // NotFound if the thread has exited.
  absl::Status Arm();

  // False once the thread has exited, even if another has its id. Before Linux
  // 5.7 it can stay true.
  bool IsAlive() const { return timer_.IsRunning(); }

  // Returns the CPU time since Arm(), unless the thread has exited. Reports
  // expiries as lost if their signal is late, or with `is_last` if it has not
  // come. Writes jfrw.Thread for a thread that has had no sample.
  std::optional<int64_t> ReportOverdueExpiries(bool is_last);

  // The CPU time that the expiries so far stand for.
  int64_t AccountedCpu() const;

  // A signal that is later than this was blocked, so its stack says nothing
  // about where the time went.
  static constexpr int64_t kMaxDelay = 200'000'000;

 private:
  void OnSignal(Expiries expiries, const ucontext_t& context) noexcept override;
  void OnClockEvent(ClockEvent& event, bool is_late,
                    const ucontext_t& context) noexcept;
  // Writes `skipped` as lost, and calls `sample(thread)` unless `count` is 0.
  template <typename Sample>
  void Write(int64_t count, int64_t skipped, bool is_late,
             const ucontext_t& context, Sample sample) noexcept;
  // Claims the unclaimed expiries up to number `due`, and returns their count.
  int64_t Claim(int64_t due) noexcept;
  ThreadCpuClock clock() const {
    return ThreadCpuClock::OfKernelThread(thread_.id());
  }

  KernelThread& thread_;
  SampleWriter& samples_;
  const TimerSettings& settings_;
  const ExpiryGrid grid_;
  SignalTimer timer_;
  const std::unique_ptr<ClockEvent> event_;  // May be null.
  const int64_t last_grace_;  // How late a signal may be at the last report.
  bool is_resumed_ = false;
  int64_t origin_ = 0;              // The thread's clock at Arm().
  std::atomic<bool> armed_{false};  // Publishes the two above to the handler.
  std::atomic<int64_t> claimed_;
  std::atomic<int64_t> expiries_before_start_{0};
  std::atomic<bool> is_recorded_{false};  // Some event names the thread.

  // Used only by the signal handler.
  bool on_grid_;
  bool is_first_signal_ = true;
  int64_t delivered_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_THREAD_TIMER_H_
