#ifndef JFRW_SAMPLERS_WALL_WALL_SAMPLES_H_
#define JFRW_SAMPLERS_WALL_WALL_SAMPLES_H_

#include <atomic>
#include <chrono>
#include <cstdint>

#include "absl/status/status.h"
#include "recorder/recorder.h"
#include "samplers/wall/wall_sampler.h"

namespace jfrw::internal {

inline constexpr char kWallSampleType[] = "profiler.WallClockSample";

// Commits the events of a wall-clock sampler, and counts them. Thread-safe.
class WallSamples {
 public:
  WallSamples(Recorder& recorder, std::chrono::nanoseconds interval)
      : recorder_(recorder), interval_(interval) {}

  // Declares the event. Once, before the rest.
  absl::Status Prepare();

  std::chrono::nanoseconds interval() const { return interval_; }

  // Samples of one thread, with one stack and one context.
  struct Run {
    int64_t count = 1;
    int64_t first = kNow;  // In ticks: when the first was due, and the last.
    int64_t last = kNow;
    bool is_waiting = false;
    bool failed = false;  // Its stack is incomplete.
  };

  // Takes the stack, the thread and the context from `options`.
  // Async-signal-safe with `options.from_signal`.
  void Write(const Run& run, CommitOptions options) noexcept;

  // Counts intervals of some thread's life that get no sample.
  // Async-signal-safe.
  void ReportLost(int64_t count) noexcept;

  void CountSignal() noexcept { ++signals_; }

  WallSamplerStatistics statistics() const noexcept;

 private:
  Recorder& recorder_;
  const std::chrono::nanoseconds interval_;
  DynamicEvent event_;
  std::atomic<uint64_t> running_{0};
  std::atomic<uint64_t> waiting_{0};
  std::atomic<uint64_t> failed_{0};
  std::atomic<uint64_t> lost_{0};
  std::atomic<uint64_t> signals_{0};
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_WALL_WALL_SAMPLES_H_
