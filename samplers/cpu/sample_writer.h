#ifndef JFRW_SAMPLERS_CPU_SAMPLE_WRITER_H_
#define JFRW_SAMPLERS_CPU_SAMPLE_WRITER_H_

#include <atomic>
#include <cstdint>

#include "recorder/recorder.h"
#include "samplers/core/stack_buffers.h"
#include "samplers/cpu/cpu_sampler.h"
#include "samplers/cpu/kernel_chains.h"

namespace jfrw::internal {

// Walks a stack and commits the sampler's events. Thread-safe.
class SampleWriter {
 public:
  SampleWriter(Recorder& recorder, CpuSamplerOptions options);

  // Declares the events and maps the memory. Once, before the rest.
  absl::Status Prepare();

  // Writes `count` samples of the calling thread. Async-signal-safe.
  void Sample(const Thread& thread, const ucontext_t& context,
              uint16_t count) noexcept;

  // The same, spread evenly over `chains`, which go on top of the stack.
  void Sample(const Thread& thread, const ucontext_t& context, uint16_t count,
              KernelChains& chains) noexcept;

  // See CpuSampler. Async-signal-safe.
  CommitResult CommitDeferred(DeferredSample sample,
                              CommitOptions options) noexcept;
  void CountMistake(const char* problem) const noexcept {
    cpu_time_sample_.CountMistake(problem);  // Only one of these is declared.
    execution_sample_.CountMistake(problem);
  }
  // Reports those that were never committed as lost, once no handler can run.
  void AbandonDeferred() noexcept;

  // As Sample(), for a stack that was walked at `ticks`.
  void Commit(const Thread& thread, std::span<const Frame> frames,
              WalkResult walk, uint16_t count, int64_t ticks,
              const TraceContext* context = nullptr) noexcept;

  // Reports `count` intervals of CPU that have no sample. Async-signal-safe.
  void ReportLost(const Thread& thread, int64_t count) noexcept;

  // Writes jfrw.Thread, so that readers know of a thread that has no sample.
  void WriteThreadEvent(const Thread& thread) const noexcept {
    thread_.CommitWith({.thread = &thread});
  }

  // Converts the interval to ticks again, for a clock whose rate is still being
  // measured.
  void UpdatePeriod();

  CpuSamplerStatistics statistics() const noexcept;

 private:
  bool Defer(const ucontext_t& context, uint16_t count) noexcept;
  bool Write(const CommitOptions& options, bool failed, bool biased) noexcept;

  Recorder& recorder_;
  const CpuSamplerOptions options_;
  StackBuffers buffers_;
  Event<ThreadState> execution_sample_;
  Event<bool, uint64_t, bool> cpu_time_sample_;
  Event<int32_t> samples_lost_;
  Event<> thread_;
  std::atomic<uint64_t> period_ticks_{0};
  std::atomic<uint64_t> samples_{0};
  std::atomic<uint64_t> failed_{0};
  std::atomic<uint64_t> lost_{0};
  static constexpr int64_t kAbandoned = -1;
  std::atomic<int64_t> deferred_{0};  // The weight that is yet to be committed.
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_SAMPLE_WRITER_H_
