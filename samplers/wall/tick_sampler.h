#ifndef JFRW_SAMPLERS_WALL_TICK_SAMPLER_H_
#define JFRW_SAMPLERS_WALL_TICK_SAMPLER_H_

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/descriptor_thread.h"
#include "base/wakeup.h"
#include "recorder/recorder.h"
#include "samplers/core/sampler.h"
#include "samplers/core/thread_registry.h"
#include "samplers/wall/sampled_thread.h"
#include "samplers/wall/wall_sampler.h"
#include "samplers/wall/wall_samples.h"

namespace jfrw::internal {

// Samples every thread of a registry once in each interval, at a random moment,
// so that no periodic work is always met or always missed. If it falls behind,
// a sample stands for several intervals.
class TickSampler final : public Sampler, private ThreadObserver {
 public:
  // Enough for 10,000 threads at the default limit.
  static size_t PlannedMemory(size_t memory_limit);

  // `options` has a walker, and a signal from ClaimSignal(). `recorder` and
  // `threads` must outlive the result.
  static absl::StatusOr<std::unique_ptr<TickSampler>> Start(
      Recorder& recorder, ThreadRegistry& threads,
      const WallSamplerOptions& options);

  ~TickSampler() override { Stop(); }

  const std::shared_ptr<WallSamples>& samples() const { return samples_; }

  // A further writer of samples(), or null. It stops with this one.
  void SetUnmountedSampler(std::shared_ptr<Sampler> sampler) {
    unmounted_ = std::move(sampler);
  }

  void Stop() noexcept override;
  SamplerStatistics statistics() const override;

 private:
  // What the sampler's thread needs to pass over a thread without a lock.
  struct Watch {
    pid_t id = 0;
    uint32_t serial : 31 = 0;  // Tells it from a later thread with that id.
    uint32_t was_found_late : 1 = 0;
    int64_t waiting_cpu = SampledThread::kNoWait;
    int64_t unwritten_since = 0;
    uint64_t waiting_span = 0;
  };
  struct Entry {
    Entry(KernelThread& thread, WallTools& tools, int64_t counted,
          uint32_t watch_serial)
        : sampled(thread, tools, counted), serial(watch_serial) {}

    SampledThread sampled;
    uint32_t serial;
  };
  // With its node in the map, and its signal route.
  static constexpr size_t kBytesPerThread = sizeof(Entry) + sizeof(Watch) + 64;

  TickSampler(Recorder& recorder, ThreadRegistry& threads,
              const WallSamplerOptions& options);
  absl::Status Prepare();

  void OnAdded(KernelThread& thread) override;
  void OnRemoved(KernelThread& thread) override;
  void OnLeaving(KernelThread& thread) override;
  bool HasExited(const KernelThread& /*thread*/) override { return false; }
  void Poll(SteadyClock::time_point now) override;

  // These run on `thread_`.
  void Run();
  void Pass(Tick tick, const TaskFiles& files);
  // False if the watch is to be dropped.
  bool Visit(Watch& watch, Tick tick, std::optional<int64_t> cpu,
             const TaskFiles& files);
  void CountFromBirth(pid_t id, SampledThread& sampled, const TaskFiles& files);
  void CollectHandoffs(std::span<Watch> watches, const TaskFiles& files);

  void WriteAll();
  void LogWarnings();
  int64_t IntervalsElapsed() const;
  int64_t TicksDue() const;
  Tick LastPass() const;
  // Needs the registry's lock. Null if the thread was refused.
  SampledThread* Find(pid_t id);

  ThreadRegistry& threads_;
  const std::shared_ptr<WallSamples> samples_;
  const SteadyClock::time_point origin_ = SteadyClock::now();
  WallTools tools_;
  std::shared_ptr<Sampler> unmounted_;
  Subscription on_flush_;
  std::unique_ptr<DescriptorThread> thread_;
  Wakeup wakeup_;
  std::atomic<bool> stopping_{false};
  std::atomic<int64_t> ticks_begun_{0};
  std::atomic<size_t> refused_{0};

  // The sampler's thread's.
  std::vector<Watch> watches_;
  pid_t own_id_ = 0;
  int64_t longest_run_ = 0;  // In ticks, before it is written.

  // Guarded by the registry's lock.
  std::map<pid_t, Entry> entries_;
  uint32_t last_serial_ = 0;
  // A listing may find these again, with their past counted already.
  std::array<pid_t, 64> lately_left_{};
  size_t left_count_ = 0;

  mutable std::mutex mutex_;  // Guards the next two. Take it last.
  std::vector<Watch> added_;
  Tick last_pass_;  // Every open wait has lasted until then.

  // For Poll(), and for Stop() after it.
  bool warned_of_refusal_ = false;
  bool warned_of_signal_ = false;
  uint64_t signals_at_check_ = 0;
  SteadyClock::time_point next_handler_check_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_WALL_TICK_SAMPLER_H_
