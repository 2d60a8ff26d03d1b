#include "samplers/jvm/jvm_host.h"

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "samplers/core/signal_route.h"
#include "samplers/jvm/alloc/java_allocations.h"
#include "samplers/jvm/jvm_information.h"
#include "samplers/jvm/locks/java_locks.h"
#include "samplers/jvm/native_memory/java_callers.h"
#include "samplers/jvm/stacks/java_stacks.h"
#include "samplers/jvm/stacks/safepoint_bias.h"
#include "samplers/jvm/threads/java_thread_names.h"
#include "samplers/jvm/threads/java_threads.h"
#include "samplers/jvm/threads/unmounted_sampler.h"
#include "samplers/jvm/threads/unmounted_stacks.h"
#include "samplers/jvm/threads/virtual_threads.h"
#include "samplers/malloc/malloc_sampler.h"

namespace jfrw::jvm {

using internal::SamplerContext;

class JvmHost::JvmSources final : public internal::Sources {
 public:
  JvmSources(const JvmHost& host, const Options& options,
             std::shared_ptr<JavaStacks> stacks)
      : host_(host),
        jvm_(host.jvm_),
        options_(options),
        stacks_(std::move(stacks)),
        names_(
            std::make_shared<JavaThreadNames>(jvm_, options.virtual_threads)) {
    if (options.virtual_threads && options.wall_clock)
      unmounted_stacks_ = std::make_shared<UnmountedStacks>(jvm_.vm, stacks_);
  }

  internal::Stacks stacks() const override {
    if (unmounted_stacks_ != nullptr)
      return {stacks_, unmounted_stacks_, names_};
    return {stacks_, stacks_, names_};
  }

  size_t planned_memory() const override {
    return stacks_->fixed_bytes() +
           (options_.native_memory
                ? internal::PlannedMallocMemory(options_.memory_limit)
                : 0) +
           (unmounted_stacks_ != nullptr ? UnmountedStacks::kFixedBytes : 0) +
           JavaThreads::PlannedMemory(options_.memory_limit);
  }

  bool has_native_memory() const { return options_.native_memory; }

  absl::StatusOr<std::shared_ptr<internal::Sampler>> StartLockSampler(
      const std::shared_ptr<SamplerContext>& context,
      const LockSamplerOptions& options) override {
    JFRW_RETURN_IF_ERROR(Join(context));
    JFRW_ASSIGN_OR_RETURN(
        std::shared_ptr<JavaLocks> locks,
        JavaLocks::Create(jvm_, context, stacks_, threads_, options));
    WhenConnected(
        [locks](JNIEnv* jni) { return JavaLocks::Subscribe(jni, locks); });
    return locks;
  }

  absl::Status ClaimHeapSampler() {
    JFRW_ASSIGN_OR_RETURN(heap_sampler_, JavaAllocations::Claim::Take(jvm_.vm));
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<internal::Sampler>> StartAllocationSampler(
      const std::shared_ptr<SamplerContext>& context,
      const AllocationSamplerOptions& options) override {
    JFRW_RETURN_IF_ERROR(Join(context));
    JFRW_ASSIGN_OR_RETURN(
        std::shared_ptr<JavaAllocations> allocations,
        JavaAllocations::Create(jvm_, *heap_sampler_, host_.is_dying_, context,
                                stacks_, threads_, options));
    WhenConnected([allocations](JNIEnv* jni) {
      return JavaAllocations::Subscribe(jni, allocations);
    });
    return allocations;
  }

  absl::StatusOr<std::shared_ptr<internal::Sampler>> StartUnmountedSampler(
      const std::shared_ptr<SamplerContext>& context,
      const std::shared_ptr<internal::WallSamples>& samples) override {
    if (unmounted_stacks_ == nullptr) return nullptr;
    JFRW_RETURN_IF_ERROR(Join(context));
    auto sampler = std::make_shared<UnmountedSampler>(jvm_.vm, context, samples,
                                                      unmounted_stacks_);
    WhenConnected([sampler](JNIEnv* /*jni*/) {
      return UnmountedSampler::Subscribe(sampler);
    });
    return sampler;
  }

  absl::StatusOr<std::shared_ptr<internal::Sampler>> StartNativeMemorySampler(
      const std::shared_ptr<SamplerContext>& context,
      uint64_t interval) override {
    JFRW_RETURN_IF_ERROR(Join(context));
    return internal::StartMallocSampler(
        context, interval,
        std::make_unique<JavaCallers>(stacks_, threads_, names_));
  }

  absl::Status Subscribe(
      const std::shared_ptr<SamplerContext>& context) override {
    JFRW_RETURN_IF_ERROR(Join(context));
    if (host_.is_live_) Connect(jvm_.vm.Jni());
    return absl::OkStatus();
  }

  void Unsubscribe() override {
    virtual_identities_ = {};
    virtual_contexts_ = {};
    if (is_connected_) threads_->Unsubscribe();
    threads_ = nullptr;
    deferred_.clear();
  }

  // Turns on the JVM's events, which takes a live JVM.
  void Connect(JNIEnv* jni) {
    if (threads_ == nullptr) return;
    is_connected_ = true;
    Recorder& recorder = *context_->recorder;
    Warn(stacks_->OnLive(jni, recorder));
    const bool samples_anywhere =
        options_.samples_in_handlers || options_.native_memory;
    if (samples_anywhere) Warn(names_->ReadLayout(jni));
    Warn(JavaThreads::Subscribe(jni, threads_));
    for (const Subscriber& each : std::exchange(deferred_, {})) Warn(each(jni));
    if (options_.virtual_threads && samples_anywhere) {
      absl::StatusOr<Undo> followed = FollowVirtualThreads(jvm_.vm);
      Warn(followed.status());
      if (followed.ok()) virtual_identities_ = *std::move(followed);
    }
    if (options_.trace_context) {
      virtual_contexts_ =
          CarryVirtualThreadContexts(jvm_.vm, {context_, &recorder});
    }
    Warn(WriteJvmInformation(jvm_.vm, jvm_.structs, recorder));
  }

 private:
  using Subscriber = std::function<absl::Status(JNIEnv*)>;

  absl::Status Join(const std::shared_ptr<SamplerContext>& context) {
    if (threads_ != nullptr) return absl::OkStatus();
    context_ = context;
    JFRW_ASSIGN_OR_RETURN(threads_, JavaThreads::Create(jvm_, context));
    return absl::OkStatus();
  }

  void WhenConnected(Subscriber subscriber) {
    if (is_connected_) return Warn(subscriber(jvm_.vm.Jni()));
    deferred_.push_back(std::move(subscriber));
  }

  // The recording goes on without the part that failed.
  void Warn(const absl::Status& status) const {
    if (!status.ok())
      context_->recorder->Log(LogLevel::kWarning, internal::Explain(status));
  }

  const JvmHost& host_;
  const Jvm& jvm_;
  const Options options_;
  const std::shared_ptr<JavaStacks> stacks_;
  const std::shared_ptr<JavaThreadNames> names_;
  std::shared_ptr<UnmountedStacks> unmounted_stacks_;     // May be null.
  std::shared_ptr<JavaAllocations::Claim> heap_sampler_;  // May be null.
  std::shared_ptr<SamplerContext> context_;
  std::shared_ptr<JavaThreads> threads_;
  std::vector<Subscriber> deferred_;
  Undo virtual_identities_;
  Undo virtual_contexts_;
  bool is_connected_ = false;
};

void JvmHost::OnLive(JNIEnv* jni) {
  is_live_ = true;
  jvm_.vm.OnLive(jni);
  jvm_.threads.FindTlsKey(jvm_.vm, jni);
  for (const std::weak_ptr<JvmSources>& each : sources_) {
    if (const std::shared_ptr<JvmSources> sources = each.lock())
      sources->Connect(jni);
  }
}

void JvmHost::ExpectCpuSamples() const {
  const SafepointBias turns_on_debug_information(jvm_);
}

absl::StatusOr<int> JvmHost::ReserveSignal(int wanted) {
  return internal::ClaimSignal(wanted);
}

absl::StatusOr<std::shared_ptr<internal::Sources>> JvmHost::Prepare(
    const Options& options) {
  if (options.native_memory && !internal::HasMallocLibrary()) {
    return absl::InvalidArgumentError(
        "option nativemem needs a JVM that was started with libjfrw_malloc.so "
        "in LD_PRELOAD; set that, or launch it with jfrw record --nativemem -- "
        "java ...");
  }
  std::erase_if(sources_, [](const auto& each) { return each.expired(); });
  for (const std::weak_ptr<JvmSources>& each : sources_) {
    if (options.native_memory && each.lock()->has_native_memory()) {
      return absl::FailedPreconditionError(
          "the recording that is running has nativemem, which only one can "
          "have; leave it out, and take those samples with jfrw dump --last");
    }
  }
  JFRW_ASSIGN_OR_RETURN(auto stacks, JavaStacks::Create(jvm_, options));
  auto sources =
      std::make_shared<JvmSources>(*this, options, std::move(stacks));
  if (options.allocations) JFRW_RETURN_IF_ERROR(sources->ClaimHeapSampler());
  sources_.push_back(sources);
  return sources;
}

}  // namespace jfrw::jvm
