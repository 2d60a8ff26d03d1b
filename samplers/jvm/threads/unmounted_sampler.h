#ifndef JFRW_SAMPLERS_JVM_THREADS_UNMOUNTED_SAMPLER_H_
#define JFRW_SAMPLERS_JVM_THREADS_UNMOUNTED_SAMPLER_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>

#include "base/thread.h"
#include "samplers/core/host.h"
#include "samplers/jvm/threads/first_mount_waits.h"
#include "samplers/jvm/threads/unmounted_stacks.h"
#include "samplers/jvm/threads/unmounted_waits.h"
#include "samplers/jvm/threads/virtual_threads.h"
#include "samplers/wall/wall_samples.h"

namespace jfrw::jvm {

// Writes the time that virtual threads spend unmounted as wall-clock samples.
// A thread writes its own wait when it is mounted. A daemon thread, the
// sweeper, writes those that are long, or under way at a dump or the stop.
class UnmountedSampler final : public internal::Sampler, public SwitchListener {
 public:
  UnmountedSampler(const Vm& vm,
                   std::shared_ptr<internal::SamplerContext> context,
                   std::shared_ptr<internal::WallSamples> samples,
                   std::shared_ptr<UnmountedStacks> stacks);

  // Once, on an attached thread of a live JVM. It does nothing if the JVM has
  // no virtual threads.
  static absl::Status Subscribe(const std::shared_ptr<UnmountedSampler>& self);

  void Stop() noexcept override;
  internal::SamplerStatistics statistics() const override;

  void OnMount(const Switch& event, bool is_first,
               absl::FunctionRef<void()> take_over) override;
  void OnUnmount(const Switch& event) override { waits_.Unmount(event); }
  void OnEnd(const Switch& event) override { waits_.End(event); }

 private:
  using Run = internal::WallSamples::Run;

  Recorder& recorder() const { return *context_->recorder; }

  // The samples in a wait: the points of the thread's own grid that it crosses.
  Run SamplesIn(UnmountedWaits::Wait wait, int64_t java_id) const;
  // `run` has times of CLOCK_MONOTONIC.
  void Write(Run run, CommitOptions options);
  // The same with `stack`, which may be empty.
  void Write(Run run, const RetainedStack& stack, CommitOptions options);

  // These run on the sweeper.
  void RunSweeper(jvmtiEnv* jvmti);
  void Sweep(JNIEnv* jni);
  void PollIfDue(JNIEnv* jni);
  void WriteTracked(JNIEnv* jni, std::chrono::nanoseconds least);
  void WriteUntracked(bool all);

  // Has the sweeper write every wait. False if that has stopped answering, as
  // it does when the JVM is suspended or has exited.
  bool AwaitSweep(bool is_last);

  const Vm& vm_;
  const std::shared_ptr<internal::SamplerContext> context_;
  const std::shared_ptr<internal::WallSamples> samples_;
  const std::shared_ptr<UnmountedStacks> stacks_;
  const int64_t interval_;  // In nanoseconds.
  const uint64_t seed_;
  UnmountedWaits waits_;
  FirstMountWaits first_mounts_;
  std::atomic<uint64_t> written_{0};
  std::atomic<uint64_t> summed_{0};  // Of those, the pseudo-thread's.
  // Counts threads, and so shows the sweeper's progress.
  std::atomic<uint64_t> visited_{0};
  std::atomic<bool> is_abandoned_{false};  // The sweeper, by Stop().
  uint64_t sum_remainder_ = 0;             // Less than an interval.
  std::chrono::steady_clock::time_point next_poll_;
  Subscription on_flush_;
  Undo events_;
  internal::OwnThread sweeper_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  uint64_t sweeps_asked_ = 0;
  uint64_t sweeps_done_ = 0;
  bool is_stopping_ = false;
  bool has_sweeper_left_ = false;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_UNMOUNTED_SAMPLER_H_
