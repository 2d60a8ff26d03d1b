#ifndef JFRW_SAMPLERS_CPU_EARLY_TIMER_H_
#define JFRW_SAMPLERS_CPU_EARLY_TIMER_H_

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "base/mapping.h"
#include "clocks/clock.h"
#include "samplers/core/signal_route.h"
#include "samplers/cpu/cpu_sampler.h"
#include "samplers/cpu/expiry_grid.h"
#include "samplers/cpu/signal_timer.h"
#include "samplers/cpu/thread_timer.h"

namespace jfrw::internal {

// Samples one thread before there is a recorder, so that a process which never
// gets a sample need not start one. It holds the samples until a TimerSampler
// takes them, and that continues on the same ExpiryGrid: a new grid just after
// a sample would count half an interval too much.
//
// One caller at a time, alongside the handler.
class EarlyTimer final : private SignalReceiver {
 public:
  struct Sample {
    int64_t ticks;
    std::span<const Frame> frames;
    WalkResult walk;
    uint16_t count;
  };

  struct Options {
    pid_t thread;
    CpuSamplerOptions sampler;  // With a walker, and a claimed signal.
    Clock clock;                // These two are the recorder's.
    size_t max_stack_depth;
    // Called in the handler when an expiry has been sampled or lost.
    std::function<void()> on_expiry;
  };

  static absl::StatusOr<std::unique_ptr<EarlyTimer>> Start(Options options);
  ~EarlyTimer() { Stop(); }

  // Waits for a handler that is running. Repeats do nothing.
  void Stop();

  // Whether the process has used CPU that a recording must account for: there
  // was an expiry, or one is overdue, as when another thread does the work.
  bool NeedsRecording() const;

  pid_t thread() const { return options_.thread; }
  int64_t process_cpu_at_start() const { return process_cpu_at_start_; }

  // These need Stop().
  uint64_t random() const { return random_; }
  const TimerProgress& progress() const { return progress_; }
  std::span<const Sample> samples() const { return {samples_.data(), held_}; }
  int64_t lost() const { return lost_; }

 private:
  EarlyTimer(Options options, Mapping frames);

  absl::Status Arm();
  void OnSignal(Expiries expiries, const ucontext_t& context) noexcept override;
  // Returns false if there is no room.
  bool Hold(const ucontext_t& context, uint16_t count) noexcept;

  const Options options_;
  const Mapping frames_;
  const int64_t process_cpu_at_start_;
  const int64_t tick_;
  const uint64_t random_;
  const ExpiryGrid grid_;
  SignalTimer timer_;
  std::atomic<bool> armed_{false};  // Publishes all else to the handler.
  std::atomic<bool> has_expired_{false};

  // The handler's, until Stop().
  TimerProgress progress_;
  std::span<Frame> room_;
  std::array<Sample, 64> samples_{};
  size_t held_ = 0;
  int64_t lost_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_EARLY_TIMER_H_
