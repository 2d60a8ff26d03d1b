#ifndef JFRW_SAMPLERS_JVM_ALLOC_JAVA_ALLOCATIONS_H_
#define JFRW_SAMPLERS_JVM_ALLOC_JAVA_ALLOCATIONS_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "samplers/alloc/allocation_sampler.h"
#include "samplers/core/host.h"
#include "samplers/jvm/alloc/full_collections.h"
#include "samplers/jvm/alloc/sample_points.h"
#include "samplers/jvm/alloc/thread_counters.h"
#include "samplers/jvm/stacks/java_stacks.h"
#include "samplers/jvm/threads/java_threads.h"

namespace jfrw::jvm {

// The allocation sampler of a JVM: turns SampledObjectAlloc events into
// samples. The id of a live object is a JNI weak reference.
class JavaAllocations final : public internal::Sampler {
 public:
  // Holds the JVM's heap sampler, which only one agent can have at a time. Our
  // sessions share it.
  class Claim {
   public:
    // In Agent_OnLoad, or on an attached thread. It must not overlap another
    // call, or the end of a claim.
    static absl::StatusOr<std::shared_ptr<Claim>> Take(const Vm& vm);
    ~Claim();

   private:
    friend class JavaAllocations;
    Claim(jvmtiEnv* jvmti, int jdk_version)
        : jvmti_(jvmti), jdk_version_(jdk_version) {}

    jvmtiEnv* const jvmti_;
    const int jdk_version_;
  };

  // `claim` must last until Stop(). `is_dying` is true from VMDeath on.
  static absl::StatusOr<std::shared_ptr<JavaAllocations>> Create(
      const Jvm& jvm, const Claim& claim, const std::atomic<bool>& is_dying,
      std::shared_ptr<internal::SamplerContext> context,
      std::shared_ptr<JavaStacks> stacks, std::shared_ptr<JavaThreads> threads,
      AllocationSamplerOptions options);

  // Routes the JVM's events to `allocations` until Stop(), once the JVM is
  // live.
  static absl::Status Subscribe(
      JNIEnv* jni, const std::shared_ptr<JavaAllocations>& allocations);

  // On an attached thread.
  void Stop() noexcept override;
  internal::SamplerStatistics statistics() const override;

 private:
  JavaAllocations(const Jvm& jvm, const Claim& claim,
                  std::shared_ptr<internal::SamplerContext> context,
                  std::shared_ptr<JavaStacks> stacks,
                  std::shared_ptr<JavaThreads> threads, uint64_t interval);

  static absl::Status SetCallbacks(jvmtiEnv* jvmti);
  absl::Status BeginExistingThreads(JNIEnv* jni);

  // Asks for events often enough for each sampler that is running.
  static void SetJvmInterval(jvmtiEnv* jvmti);

  // These run on the thread that allocates. The first two serve every sampler,
  // since the JVM has one sample point for each thread.
  static void OnThreadStart(JNIEnv* jni, jthread thread);
  static void OnAllocation(JNIEnv* jni, jthread thread, jobject object,
                           jclass type, uint64_t size);
  SamplePoints& PointsOf(size_t slot, uintptr_t thread,
                         uint64_t allocated) const;
  uint64_t WeighJvmSample(uint64_t size) const;
  void Record(JNIEnv* jni, jthread thread, jobject object, jclass type,
              uint64_t size, uint64_t weight);
  void SweepIfDue(JNIEnv* jni);

  void Sweep(JNIEnv* jni);  // Needs `sweep_mutex_`.

  const Jvm& jvm_;
  jvmtiEnv* const events_;
  const std::shared_ptr<internal::SamplerContext> context_;
  const std::shared_ptr<JavaStacks> stacks_;
  const std::shared_ptr<JavaThreads> threads_;
  const uint64_t interval_;
  const uint64_t serial_;
  // Without these, the JVM chooses the samples. Fixed before the first event.
  std::optional<ThreadCounters> counters_;
  // What each JavaThread had allocated at the start. Set before the first
  // event.
  absl::flat_hash_map<uintptr_t, uint64_t> allocated_at_start_;
  std::unique_ptr<AllocationSampler> sampler_;
  std::optional<FullCollections> collections_;  // Only with `live`.
  std::atomic<int64_t> samples_until_sweep_{1};
  std::mutex sweep_mutex_;
  // When the last full collection began. Guarded by `sweep_mutex_`.
  int64_t collected_at_ = INT64_MAX;
  Subscription on_flush_;
  bool is_subscribed_ = false;
  std::atomic<bool> stopped_{false};
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_ALLOC_JAVA_ALLOCATIONS_H_
