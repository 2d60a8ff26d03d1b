#include "samplers/jvm/alloc/java_allocations.h"

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "samplers/alloc/intervals.h"
#include "samplers/jvm/alloc/sample_points.h"
#include "samplers/jvm/hotspot/fault_guard.h"
#include "samplers/jvm/jvmti/event_route.h"

namespace jfrw::jvm {
namespace {

using Route = EventRoute<JavaAllocations>;

constexpr std::initializer_list<jvmtiEvent> kEvents = {
    JVMTI_EVENT_THREAD_START, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC};

// Of the kernel thread, since a virtual thread allocates in its carrier's TLAB.
struct ThreadState {
  uint64_t serial = 0;  // Of the sampler that `points` is for.
  SamplePoints points;
};
constinit thread_local ThreadState thread_states[kMaxSessions];  // By slot.

// The mean interval of the samples, where the JVM chooses them.
constinit std::atomic<uint64_t> jvm_interval{kDefaultAllocationInterval};

uint64_t NextSerial() {
  static constinit std::atomic<uint64_t> count{0};
  return ++count;
}

jvmtiCapabilities HeapSampling() {
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_sampled_object_alloc_events = 1;
  return capabilities;
}

jweak ReferenceOf(uint64_t id) { return reinterpret_cast<jweak>(id); }

}  // namespace

absl::StatusOr<std::shared_ptr<JavaAllocations::Claim>>
JavaAllocations::Claim::Take(const Vm& vm) {
  static auto* const taken = new std::weak_ptr<Claim>;
  if (std::shared_ptr<Claim> claim = taken->lock()) return claim;
  const int jdk = vm.FeatureVersion();
  if (jdk < 11) {
    return absl::InvalidArgumentError(
        "options alloc and live need JDK 11 or later; this JVM cannot sample "
        "its heap");
  }
  JFRW_ASSIGN_OR_RETURN(jvmtiEnv* const jvmti,
                        Route::Get().Environment(vm, SetCallbacks));
  const jvmtiCapabilities capabilities = HeapSampling();
  const jvmtiError error = jvmti->AddCapabilities(&capabilities);
  if (error == JVMTI_ERROR_NOT_AVAILABLE) {
    return absl::FailedPreconditionError(
        "another agent holds the JVM's heap sampler, which only one can have; "
        "remove that agent, or leave out alloc and live");
  }
  JFRW_RETURN_IF_ERROR(Check(jvmti, error, "sample its heap"));
  std::shared_ptr<Claim> claim(new Claim(jvmti, jdk));
  *taken = claim;
  return claim;
}

JavaAllocations::Claim::~Claim() {
  const jvmtiCapabilities capabilities = HeapSampling();
  jvmti_->RelinquishCapabilities(&capabilities);
}

absl::Status JavaAllocations::SetCallbacks(jvmtiEnv* jvmti) {
  jvmtiEventCallbacks callbacks{};
  callbacks.SampledObjectAlloc = [](jvmtiEnv*, JNIEnv* jni, jthread thread,
                                    jobject object, jclass type, jlong size) {
    OnAllocation(jni, thread, object, type, size);
  };
  callbacks.ThreadStart = [](jvmtiEnv*, JNIEnv* jni, jthread thread) {
    OnThreadStart(jni, thread);
  };
  return Check(jvmti, jvmti->SetEventCallbacks(&callbacks, sizeof callbacks),
               "sample its heap");
}

JavaAllocations::JavaAllocations(
    const Jvm& jvm, const Claim& claim,
    std::shared_ptr<internal::SamplerContext> context,
    std::shared_ptr<JavaStacks> stacks, std::shared_ptr<JavaThreads> threads,
    uint64_t interval)
    : jvm_(jvm),
      events_(claim.jvmti_),
      context_(std::move(context)),
      stacks_(std::move(stacks)),
      threads_(std::move(threads)),
      interval_(interval),
      serial_(NextSerial()),
      counters_(ThreadCounters::Find(jvm, claim.jdk_version_)) {}

absl::StatusOr<std::shared_ptr<JavaAllocations>> JavaAllocations::Create(
    const Jvm& jvm, const Claim& claim, const std::atomic<bool>& is_dying,
    std::shared_ptr<internal::SamplerContext> context,
    std::shared_ptr<JavaStacks> stacks, std::shared_ptr<JavaThreads> threads,
    AllocationSamplerOptions options) {
  Recorder& recorder = *context->recorder;
  std::shared_ptr<JavaAllocations> allocations(
      new JavaAllocations(jvm, claim, std::move(context), std::move(stacks),
                          std::move(threads), options.interval));
  JavaAllocations& self = *allocations;
  options.release = [&vm = jvm.vm](uint64_t id) {
    if (JNIEnv* const jni = vm.Jni()) jni->DeleteWeakGlobalRef(ReferenceOf(id));
  };
  JFRW_ASSIGN_OR_RETURN(self.sampler_,
                        AllocationSampler::Start(recorder, options));
  if (!options.live) return allocations;
  // `jfr view memory-leaks-by-site` looks for the first frame with a loader.
  JFRW_ASSIGN_OR_RETURN(
      const ConstantHandle loader,
      recorder.RegisterConstant(
          "jdk.types.ClassLoader",
          FieldValue::List({"java/lang/ClassLoader", "non-bootstrap"})));
  self.stacks_->SetApplicationLoader(loader);
  self.collections_.emplace(jvm, is_dying, recorder,
                            [&self](JNIEnv* jni, int64_t began_at) {
                              const std::lock_guard lock(self.sweep_mutex_);
                              self.collected_at_ = began_at;
                              self.Sweep(jni);
                            });
  JFRW_ASSIGN_OR_RETURN(self.on_flush_,
                        recorder.OnFlush([&self](FlushReason reason) {
                          if (reason != FlushReason::kDump) return;
                          if (JNIEnv* const jni = self.jvm_.vm.Jni())
                            self.collections_->Collect(jni);
                        }));
  return allocations;
}

absl::Status JavaAllocations::Subscribe(
    JNIEnv* jni, const std::shared_ptr<JavaAllocations>& allocations) {
  JavaAllocations& self = *allocations;
  self.is_subscribed_ = true;
  if (self.jvm_.threads.Current().value_or(0) == 0) self.counters_.reset();
  // Without the hook, as when the JVM is already exiting, Stop() collects.
  if (self.collections_) self.collections_->Prepare(jni).IgnoreError();
  absl::Status status = self.BeginExistingThreads(jni);
  Route::Get().Add(allocations);
  SetJvmInterval(self.events_);
  status.Update(SetEvents(self.events_, JVMTI_ENABLE, kEvents));
  // At launch this is the main thread, with megabytes left in its TLAB.
  if (const uintptr_t thread = self.jvm_.threads.Current().value_or(0);
      thread != 0 && self.counters_)
    self.counters_->EndFastPathAfter(thread, 0);
  return status;
}

void JavaAllocations::SetJvmInterval(jvmtiEnv* jvmti) {
  const JavaAllocations* finest = nullptr;
  const Route::Targets all = Route::Get().ShareAll();
  for (const std::shared_ptr<JavaAllocations>& each : all) {
    if (each != nullptr && !each->stopped_.load() &&
        (finest == nullptr || each->interval_ < finest->interval_))
      finest = each.get();
  }
  // The next agent may rely on the JVM's default.
  uint64_t interval = kDefaultAllocationInterval;
  if (finest != nullptr) {
    jvm_interval.store(finest->interval_);
    // With counters, the JVM's own gap counts only after an event that it
    // withholds, as during a virtual thread's mount.
    interval = finest->counters_        ? finest->interval_ / 16
               : finest->interval_ == 1 ? 0
                                        : finest->interval_;
  }
  jvmti->SetHeapSamplingInterval(static_cast<jint>(interval));
}

absl::Status JavaAllocations::BeginExistingThreads(JNIEnv* jni) {
  if (!counters_) return absl::OkStatus();
  JFRW_RETURN_IF_ERROR(InstallFaultGuard());
  ForEachPlatformThread(jvm_.vm, jni, [&](jthread thread) {
    if (const auto bytes =
            counters_->RequestFirstEvent(jvm_.threads, jni, thread))
      allocated_at_start_[jvm_.threads.Of(jni, thread)] = *bytes;
  });
  return absl::OkStatus();
}

void JavaAllocations::Stop() noexcept {
  if (stopped_.exchange(true)) return;
  internal::NoThrow([&] {
    on_flush_ = {};
    if (!is_subscribed_) return;
    const bool is_last = !Route::Get().HasOtherThan(this);
    if (is_last) {
      SetEvents(events_, JVMTI_DISABLE, {JVMTI_EVENT_SAMPLED_OBJECT_ALLOC})
          .IgnoreError();
    }
    SetJvmInterval(events_);
    // The shutdown hook must still be able to wait for this.
    if (JNIEnv* const jni = jvm_.vm.Jni(); jni != nullptr && collections_)
      collections_->Finish(jni);
    if (is_last) SetEvents(events_, JVMTI_DISABLE, kEvents).IgnoreError();
    Route::Get().Remove(this);
  });
  sampler_->Stop();
}

internal::SamplerStatistics JavaAllocations::statistics() const {
  const AllocationSamplerStatistics counts = sampler_->statistics();
  std::string summary = absl::StrCat(counts.samples, " allocation samples");
  if (collections_)
    absl::StrAppend(&summary, ", ", counts.live_samples, " being followed");
  return {counts.samples, std::move(summary)};
}

void JavaAllocations::OnThreadStart(JNIEnv* jni, jthread thread) {
  uint64_t gap = UINT64_MAX;
  Route::DeliverBySlot([&](JavaAllocations& self, size_t slot) {
    const uintptr_t vm_thread = self.jvm_.threads.Current().value_or(0);
    if (self.counters_ && vm_thread != 0) {
      const ThreadCounters::Reading now = self.counters_->Read(jni, vm_thread);
      ThreadState& state = thread_states[slot];
      state.serial = self.serial_;
      state.points.Begin(now.allocated, self.interval_);
      gap = std::min(gap, state.points.gap());
      self.counters_->RequestEvent(vm_thread, now, gap);
      self.counters_->EndFastPathAfter(vm_thread, 0);
    }
    if (self.collections_) self.collections_->OnThreadStart(jni, thread);
  });
}

SamplePoints& JavaAllocations::PointsOf(size_t slot, uintptr_t thread,
                                        uint64_t allocated) const {
  ThreadState& state = thread_states[slot];
  if (std::exchange(state.serial, serial_) != serial_) {
    const auto start = allocated_at_start_.find(thread);
    state.points.Begin(
        start != allocated_at_start_.end() ? start->second : allocated,
        interval_);
  }
  return state.points;
}

// Another session's shorter interval gives more samples than this one wants.
uint64_t JavaAllocations::WeighJvmSample(uint64_t size) const {
  const double chance = internal::SamplingChance(size, interval_);
  if (const uint64_t finest = jvm_interval.load(); finest < interval_) {
    uint64_t random = internal::RandomSeed();
    if (internal::NextUniform(random) *
            internal::SamplingChance(size, finest) >=
        chance)
      return 0;
  }
  return static_cast<uint64_t>(static_cast<double>(size) / chance);
}

void JavaAllocations::OnAllocation(JNIEnv* jni, jthread thread, jobject object,
                                   jclass type, uint64_t size) {
  // A thread that attaches has no identity while it allocates its own object
  // (JDK-8319935). The next sample gets those bytes.
  if (thread == nullptr) return;
  uint64_t gap = UINT64_MAX;
  Route::DeliverBySlot([&](JavaAllocations& self, size_t slot) {
    if (self.stopped_.load(std::memory_order_relaxed)) return;
    const uintptr_t vm_thread = self.jvm_.threads.Current().value_or(0);
    uint64_t weight = 0;
    if (self.counters_ && vm_thread != 0) {
      const ThreadCounters::Reading now = self.counters_->Read(jni, vm_thread);
      SamplePoints& points = self.PointsOf(slot, vm_thread, now.allocated);
      weight = points.Weigh(now.allocated, size, self.interval_);
      gap = std::min(gap, points.gap());
      self.counters_->RequestEvent(vm_thread, now, gap);
    } else {
      weight = self.WeighJvmSample(size);
    }
    if (weight != 0) self.Record(jni, thread, object, type, size, weight);
  });
}

void JavaAllocations::Record(JNIEnv* jni, jthread thread, jobject object,
                             jclass type, uint64_t size, uint64_t weight) {
  // The recorder marks a stack as truncated if it is given more than it keeps.
  const size_t most = context_->recorder->max_stack_depth() + 1;
  // Frame's own initializers would clear all of it for each sample.
  union Uninitialized {
    Uninitialized() {}  // NOLINT(modernize-use-equals-default)
    Frame frames[256];
  } shallow;
  std::vector<Frame> deep;
  std::span<Frame> room(shallow.frames,
                        std::min(most, std::size(shallow.frames)));
  size_t depth = stacks_->WalkJavaCaller(room).depth;
  if (depth == room.size() && depth < most) {
    deep.resize(most);
    depth = stacks_->WalkJavaCaller(room = deep).depth;
  }

  JvmtiArray<char> signature(events_);
  events_->GetClassSignature(type, signature.out(), nullptr);
  std::string_view name = signature.get() == nullptr ? "" : signature.get();
  if (name.starts_with('L')) name = name.substr(1, name.size() - 2);
  const JavaThreads::Identity identity = threads_->Identify(jni, thread);
  Allocation allocation{
      .size = size,
      .class_name = name,
      .stack = room.first(depth),
      .thread = identity == nullptr ? nullptr : &identity->get(),
      .context = &CurrentTraceContext()};
  if (collections_) {
    SweepIfDue(jni);
    allocation.id = reinterpret_cast<uint64_t>(jni->NewWeakGlobalRef(object));
    if (allocation.id == 0) jni->ExceptionClear();
    if (name.starts_with('['))
      allocation.array_length =
          jni->GetArrayLength(static_cast<jarray>(object));
  }
  sampler_->Record(weight, allocation);
}

// Sweeping each time the table has grown by a quarter costs a few JNI calls for
// each sample, and needs neither a thread nor the collector's events.
void JavaAllocations::SweepIfDue(JNIEnv* jni) {
  constexpr int64_t kLeastSamples = 64;
  if (samples_until_sweep_.fetch_sub(1, std::memory_order_relaxed) != 1) return;
  if (const std::unique_lock lock(sweep_mutex_, std::try_to_lock); lock)
    Sweep(jni);
  samples_until_sweep_.store(
      kLeastSamples +
      static_cast<int64_t>(sampler_->statistics().live_samples / 4));
}

void JavaAllocations::Sweep(JNIEnv* jni) {
  sampler_->Sweep(
      [jni](uint64_t id) -> uint64_t {
        if (jni->IsSameObject(ReferenceOf(id), nullptr) == 0) return id;
        jni->DeleteWeakGlobalRef(ReferenceOf(id));
        return 0;
      },
      collected_at_);
}

}  // namespace jfrw::jvm
