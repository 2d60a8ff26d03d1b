#ifndef JFRW_SAMPLERS_WALL_SAMPLED_THREAD_H_
#define JFRW_SAMPLERS_WALL_SAMPLED_THREAD_H_

#include <atomic>
#include <csignal>
#include <cstdint>
#include <memory>
#include <optional>

#include "recorder/recorder.h"
#include "samplers/core/kernel_thread.h"
#include "samplers/core/signal_route.h"
#include "samplers/core/stack_buffers.h"
#include "samplers/wall/handoffs.h"
#include "samplers/wall/task_files.h"
#include "samplers/wall/wall_samples.h"

namespace jfrw::internal {

// One of the moments at which every thread is sampled.
struct Tick {
  int64_t number = 0;  // How many samples a thread has had by then.
  int64_t time = 0;    // On the recorder's clock.
};

// What the threads of one sampler share.
struct WallTools {
  Recorder& recorder;
  WallSamples& samples;
  const std::shared_ptr<StackWalker> walker;
  const int signal;
  MemoryAccount account;
  StackBuffers buffers;
  Handoffs handoffs;
  std::atomic<bool> signal_is_ours{true};
};

// The wall-clock samples of one thread. Invariant: each tick of its life is
// written once, with or without a stack. One caller at a time, alongside the
// thread's signal handler.
//
// A wait is open while the thread sleeps with a known stack. It needs no calls
// until the thread's CPU clock moves, or it is to be written.
class SampledThread final : private SignalReceiver {
 public:
  static constexpr int64_t kNoWait = -1;

  // Its samples begin after tick number `counted`.
  SampledThread(KernelThread& thread, WallTools& tools, int64_t counted)
      : thread_(thread), tools_(tools), counted_(counted) {}
  // Waits for a handler that is running.
  ~SampledThread();

  int64_t counted() const { return counted_; }
  // The thread's CPU clock during the open wait, or kNoWait.
  int64_t waiting_cpu() const { return waiting_cpu_; }
  // The span of the open wait, or 0.
  uint64_t waiting_span() const {
    return wait_.context ? wait_.context->span_id() : 0;
  }
  // The tick number before the first sample that is yet to be written.
  int64_t unwritten_since() const {
    return counted_ - wait_.run.count - undelivered_.load();
  }

  // Before the first sample, for a thread that was found late.
  void CountFrom(int64_t counted) { counted_ = counted; }

  // Counts the open wait up to `tick`, at which the clock had not moved.
  void ExtendWait(Tick tick);

  // Ends the open wait, and samples the thread for the ticks up to `tick`.
  // `cpu` is a fresh reading of its clock.
  void Sample(Tick tick, int64_t cpu, const TaskFiles& files);
  // The same for the calling thread, which is asleep whenever it is not here.
  void SampleSelf(Tick tick, int64_t cpu);

  // Opens a wait if the thread has gone back to sleep where its handler was.
  void Adopt(Handoff& handoff, const TaskFiles& files);

  // Writes all that has been counted. The wait stays open.
  void Write();
  // On the thread itself, which no pass will reach for the ticks up to
  // `counted`.
  void WriteBeforeLeaving(int64_t counted);

  void RefreshName(const TaskFiles& files, int64_t tick_number);

 private:
  // Samples that are alike, and not yet written.
  struct Wait {
    WallSamples::Run run{.count = 0, .is_waiting = true};
    RetainedStack stack;
    std::unique_ptr<OwnedThread> identity;  // Null if it is OwnIdentity().
    std::unique_ptr<TraceContext> context;  // Null if it is empty.
  };
  struct Place {
    RetainedStack stack;
    bool failed = false;
    Thread thread;
    const TraceContext& context;
  };
  enum class Look : uint8_t { kSampled, kWoke, kNeedsSignal };

  std::optional<int64_t> ReadCpu() const;
  Thread OwnIdentity() const;
  Look SampleSleeping(const TaskFiles::Activity& activity, Tick tick,
                      int64_t cpu, const TaskFiles& files);
  // False if there is no room. Equal waits in a row become one.
  bool OpenWait(Place place, int64_t cpu);
  void WriteWait();
  void ForgetWait();

  void Signal(int64_t count, int64_t cpu, bool is_sleeping,
              const TaskFiles& files);
  // Writes, without a stack, the samples that no handler has taken.
  void WriteUndelivered();
  void OnSignal(Expiries expiries, const ucontext_t& context) noexcept override;

  KernelThread& thread_;
  WallTools& tools_;
  int64_t counted_;
  int64_t waiting_cpu_ = kNoWait;
  Wait wait_;
  KernelThreadName kernel_name_;
  int64_t name_due_ = 0;  // A tick number.
  sigval cookie_{};
  int64_t cpu_at_signal_ = 0;
  std::atomic<int64_t> undelivered_{0};  // Samples for the handler to take.
  SignalRoute route_;
  uint8_t name_reads_ = 0;
  std::atomic<bool> is_signal_pending_{false};
  std::atomic<bool> was_sleeping_{false};  // When the signal was sent.
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_WALL_SAMPLED_THREAD_H_
