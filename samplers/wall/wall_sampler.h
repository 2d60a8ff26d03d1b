#ifndef JFRW_SAMPLERS_WALL_WALL_SAMPLER_H_
#define JFRW_SAMPLERS_WALL_WALL_SAMPLER_H_

#include <chrono>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "recorder/recorder.h"
#include "samplers/stack_walker.h"

namespace jfrw {

inline constexpr std::chrono::microseconds kMinWallInterval{100};
inline constexpr std::chrono::hours kMaxWallInterval{1};

struct WallSamplerOptions {
  std::shared_ptr<StackWalker> walker;  // Required.
  // Every thread gets one sample in each such time. A period that the recorder
  // has configured for profiler.WallClockSample takes its place.
  std::chrono::nanoseconds interval = std::chrono::milliseconds(50);
  int signal = 0;  // As in CpuSamplerOptions. The two samplers can share one.
};

struct WallSamplerStatistics {
  uint64_t running_samples = 0;
  uint64_t waiting_samples = 0;
  uint64_t failed_samples = 0;  // Among those: their stack is incomplete.
  uint64_t lost_samples = 0;    // Threads' time, in intervals, that has none.
  uint64_t signals = 0;
};

// Samples every thread of the process by elapsed time, whether it runs or
// waits. docs/wall-clock.md says which calls it can interrupt. Any thread may
// call it, but no signal handler. It never throws, and does nothing in a forked
// child.
class WallSampler {
 public:
  // Refuses the interval or signal that Start() would, and claims the signal.
  // Call it before starting a recorder that replaces a file.
  static absl::Status Check(const WallSamplerOptions& options) noexcept;

  // A recorder can have one running. It stops with the recorder at the latest.
  static absl::StatusOr<std::unique_ptr<WallSampler>> Start(
      Recorder& recorder, const WallSamplerOptions& options) noexcept;
  ~WallSampler();

  // The sampler finds a new thread by itself within some 100 ms. A thread that
  // calls these as it starts and ends is sampled throughout, however short its
  // life.
  void AddCurrentThread() noexcept;
  void RemoveCurrentThread() noexcept;

  // Copies `thread` as the identity of kernel thread `thread.os_id`, and adds
  // that if it is new. SetCurrentThread() takes precedence.
  void NameThread(const Thread& thread) noexcept;

  // Writes the waits that are under way. On return the walker is not running.
  void Stop() noexcept;

  WallSamplerStatistics statistics() const noexcept;

 private:
  struct Parts;
  explicit WallSampler(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace jfrw

#endif  // JFRW_SAMPLERS_WALL_WALL_SAMPLER_H_
