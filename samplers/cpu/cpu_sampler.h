#ifndef JFRW_SAMPLERS_CPU_CPU_SAMPLER_H_
#define JFRW_SAMPLERS_CPU_CPU_SAMPLER_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "recorder/recorder.h"
#include "samplers/stack_walker.h"

namespace jfrw {

inline constexpr std::chrono::microseconds kMinCpuInterval{10};
inline constexpr std::chrono::hours kMaxCpuInterval{1};

// A sample that the runtime has taken over, to commit at its next safepoint.
struct DeferredSample {
  int64_t time = 0;     // In ticks.
  uint64_t weight = 0;  // How many intervals it stands for.
};

struct CpuSamplerOptions {
  std::shared_ptr<StackWalker> walker;  // Required.
  // A thread gets one sample each time it has used this much CPU. A period
  // that the recorder has configured for jdk.ExecutionSample takes its place.
  std::chrono::nanoseconds interval = std::chrono::milliseconds(10);
  // Writes jdk.CPUTimeSample in place of jdk.ExecutionSample.
  bool cpu_time_events = false;
  // 0 picks a real-time signal that nothing else handles. Our handler stays for
  // good, and passes signals that are not ours to the one before.
  int signal = 0;
  // If set, it is called before the walker, in the same signal handler. Return
  // true to take the sample over, and give it to CommitDeferred() once.
  std::function<bool(const ucontext_t&, DeferredSample)> defer =
      {};  // NOLINT: may be left out.
};

struct CpuSamplerStatistics {
  uint64_t samples = 0;
  uint64_t failed_samples = 0;  // Among `samples`: their stack is incomplete.
  uint64_t lost_samples = 0;    // CPU time, in intervals, that has no sample.
};

// Samples every thread of the process by its own CPU time. Any thread may call
// it, but no signal handler unless it says so. It never throws, and does
// nothing in a forked child.
//
// A sample must not land inside a handler of yours on a small alternate stack.
// The sampler adds its signal to the masks of SA_ONSTACK handlers as it finds
// them. For one that you install later, call sigfillset(&action.sa_mask).
class CpuSampler {
 public:
  // Refuses the interval or signal that Start() would, and claims the signal.
  // Call it before starting a recorder that replaces a file.
  static absl::Status Check(const CpuSamplerOptions& options) noexcept;

  // A recorder can have one running. It stops with the recorder at the latest.
  static absl::StatusOr<std::unique_ptr<CpuSampler>> Start(
      Recorder& recorder, const CpuSamplerOptions& options) noexcept;
  ~CpuSampler();

  // The sampler finds a new thread by itself within some 100 ms, and reports
  // what it used until then as lost. A thread that calls these as it starts and
  // ends is sampled throughout, however short its life.
  void AddCurrentThread() noexcept;
  void RemoveCurrentThread() noexcept;

  // Copies `thread` as the identity of kernel thread `thread.os_id`, and adds
  // that if it is new. SetCurrentThread() takes precedence.
  void NameThread(const Thread& thread) noexcept;

  // Writes a sample with its original time, for the calling thread unless
  // `options` names another. It uses their stack too. Samples that are still
  // deferred at Stop() are reported as lost. Async-signal-safe.
  CommitResult CommitDeferred(DeferredSample sample,
                              const CommitOptions& options) noexcept;

  // As in EventBase, for the type of its samples.
  void CountMistake(const char* problem) const noexcept;

  // On return no timer is left, and the walker is not running.
  void Stop() noexcept;

  CpuSamplerStatistics statistics() const noexcept;

 private:
  struct Parts;
  explicit CpuSampler(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace jfrw

#endif  // JFRW_SAMPLERS_CPU_CPU_SAMPLER_H_
