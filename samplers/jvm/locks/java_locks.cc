#include "samplers/jvm/locks/java_locks.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "samplers/jvm/hotspot/fault_guard.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/locks/park_hook.h"

namespace jfrw::jvm {
namespace {

using Route = EventRoute<JavaLocks>;

// What lies between a caller of lock() and the JVM.
bool IsLockingCode(std::string_view class_name) {
  constexpr std::string_view kPrefixes[] = {"java/util/concurrent/locks/",
                                            "java/util/concurrent/Semaphore",
                                            "jdk/internal/misc/",
                                            "sun/misc/Unsafe",
                                            "java/lang/VirtualThread",
                                            "java/lang/System$",
                                            "jdk/internal/vm/"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view each) {
    return class_name.starts_with(each);
  });
}

const Thread* Pointer(const JavaThreads::Identity& identity) {
  return identity == nullptr ? nullptr : &identity->get();
}

// Without memory, a wait goes unrecorded; the thread must still park.
template <typename Body>
void Try(Body body) noexcept {
  try {
    body();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

JavaLocks::JavaLocks(const Jvm& jvm, Recorder& recorder, LockSampler& sampler,
                     JavaStacks& stacks, JavaThreads& threads,
                     bool whole_stacks)
    : jvm_(jvm),
      recorder_(recorder),
      sampler_(sampler),
      stacks_(stacks),
      threads_(threads),
      whole_stacks_(whole_stacks),
      owners_(jvm.structs, jvm.threads) {}

absl::Status JavaLocks::Subscribe(JNIEnv* jni,
                                  const std::shared_ptr<JavaLocks>& locks) {
  const auto prepare = [](jvmtiEnv* jvmti) {
    jvmtiCapabilities capabilities{};
    capabilities.can_generate_monitor_events = 1;
    jvmtiEventCallbacks callbacks{};
    callbacks.MonitorContendedEnter = [](jvmtiEnv*, JNIEnv* env, jthread thread,
                                         jobject object) {
      Route::Deliver(
          [&](JavaLocks& self) { self.OnMonitorBlocked(env, thread, object); });
    };
    callbacks.MonitorContendedEntered = [](jvmtiEnv*, JNIEnv* env,
                                           jthread thread, jobject) {
      Route::Deliver([&](JavaLocks& self) {
        self.Resume(IdOfThread(env, thread), false);
      });
    };
    jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
    return Check(jvmti, jvmti->AddCapabilities(&capabilities),
                 "follow its monitors");
  };
  locks->blockers_ = Blockers::Get(jni);
  locks->reads_owners_ = InstallFaultGuard().ok();
  JFRW_ASSIGN_OR_RETURN(jvmtiEnv* const jvmti,
                        Route::Get().Environment(locks->jvm_.vm, prepare));
  Route::Get().Set(locks);
  JFRW_RETURN_IF_ERROR(SetEvents(jvmti, JVMTI_ENABLE,
                                 {JVMTI_EVENT_MONITOR_CONTENDED_ENTERED,
                                  JVMTI_EVENT_MONITOR_CONTENDED_ENTER}));
  if (locks->blockers_ != nullptr) return HookPark(jni, Park);
  return absl::FailedPreconditionError(
      "this JDK's java.util.concurrent is unknown to us, so only monitors are "
      "recorded");
}

void JavaLocks::Unsubscribe() {
  Route::Get().Set(nullptr);
  const auto never_subscribed = [](jvmtiEnv*) {
    return absl::CancelledError();
  };
  if (const auto jvmti = Route::Get().Environment(jvm_.vm, never_subscribed);
      jvmti.ok()) {
    SetEvents(*jvmti, JVMTI_DISABLE,
              {JVMTI_EVENT_MONITOR_CONTENDED_ENTER,
               JVMTI_EVENT_MONITOR_CONTENDED_ENTERED})
        .IgnoreError();
  }
}

// An address would change with each collection.
uint64_t JavaLocks::IdOfLock(jobject lock) const {
  jint hash = 0;
  jvm_.vm.jvmti()->GetObjectHashCode(lock, &hash);
  return static_cast<uint32_t>(hash);
}

void JavaLocks::TakeStack(Wait& wait) {
  // The recorder marks a stack as truncated if it is given more than it keeps.
  constexpr size_t kMostLockingFrames = 16;
  const size_t most = recorder_.max_stack_depth() + 1 + kMostLockingFrames;
  for (size_t room = std::min<size_t>(most, 60);;
       room = std::min(most, 8 * room)) {
    const size_t more = sizeof(Wait) + room * sizeof(Frame) - wait.reserved;
    if (!wait.memory.TryReserve(more)) break;
    wait.reserved += more;
    wait.stack.resize(room);
    wait.stack.resize(stacks_.WalkJavaCaller(wait.stack).depth);
    if (wait.stack.size() < room || room == most) break;
  }
  if (!wait.parked || whole_stacks_) return;
  const size_t limit = std::min(wait.stack.size(), kMostLockingFrames);
  std::string storage;
  size_t skip = 0;
  while (skip + 1 < limit &&
         IsLockingCode(stacks_.ClassOf(wait.stack[skip], storage)))
    ++skip;
  wait.stack.erase(wait.stack.begin(),
                   wait.stack.begin() + static_cast<ptrdiff_t>(skip));
}

std::unique_ptr<JavaLocks::Wait> JavaLocks::Describe(JNIEnv* jni,
                                                     jthread thread,
                                                     jobject lock, uint64_t id,
                                                     bool parked) {
  auto wait = std::make_unique<Wait>(recorder_.memory());
  wait->lock = id;
  wait->parked = parked;
  wait->class_name = NameOfClass(jvm_.vm.jvmti(), jni->GetObjectClass(lock));
  wait->waiter = threads_.Identify(jni, thread);
  TakeStack(*wait);
  return wait;
}

std::unique_ptr<JavaLocks::Wait> JavaLocks::DescribePark(
    JNIEnv* jni, jthread thread, const Blockers::Contended& blocker,
    uint64_t id) {
  auto wait = Describe(jni, thread, blocker.lock, id, true);
  if (blocker.owner != nullptr)
    wait->owner = threads_.Identify(jni, blocker.owner);
  return wait;
}

void JavaLocks::Record(LockWait times, const Wait& wait) const {
  sampler_.Record(times, {wait.lock, wait.class_name, Pointer(wait.owner),
                          Pointer(wait.waiter), wait.stack, wait.parked});
}

void JavaLocks::Park(JNIEnv* jni, jobject unsafe, jboolean absolute,
                     jlong time) {
  std::shared_ptr<JavaLocks> self = Route::Get().Share();
  jthread thread = nullptr;
  std::optional<Blockers::Contended> blocker;
  if (self != nullptr &&
      self->jvm_.vm.jvmti()->GetCurrentThread(&thread) == JVMTI_ERROR_NONE) {
    blocker = self->blockers_->Of(jni, thread);
  }
  if (!blocker) {
    self.reset();  // An idle thread must not keep a finished recording in
                   // memory.
    return OriginalPark()(jni, unsafe, absolute, time);
  }
  const int64_t start = self->sampler_.Begin();
  const uint64_t id = self->IdOfLock(blocker->lock);
  // After waking we still do not hold the lock, but those behind us are
  // waiting.
  std::unique_ptr<Wait> wait;
  if (self->sampler_.IsLikelyRecorded(id)) {
    Try([&] { wait = self->DescribePark(jni, thread, *blocker, id); });
  }
  OriginalPark()(jni, unsafe, absolute, time);
  const std::optional<LockWait> times = self->sampler_.End(start, id);
  if (!times) return;
  if (wait == nullptr && jni->ExceptionCheck() == 0) {
    Try([&] { wait = self->DescribePark(jni, thread, *blocker, id); });
  }
  if (wait != nullptr) self->Record(*times, *wait);
}

JavaThreads::Identity JavaLocks::MonitorOwner(JNIEnv* jni, jobject object) {
  const MonitorOwners::Mark mark =
      reads_owners_ ? owners_.Read(object) : MonitorOwners::Mark{};
  int64_t id = mark.java_id;
  if (id == 0 && (mark.address != 0 || mark.object != 0)) {
    const JavaThreads::Found found = threads_.Find(
        mark.address,
        [&](uintptr_t thread) { return owners_.Means(mark, thread); });
    id = found.vm_thread == 0 ? 0 : owners_.RunningId(found.vm_thread);
    if (id == 0) id = found.java_id;
  }
  return id == 0 ? nullptr : threads_.Identify(jni, id);
}

// The next event comes with the monitor held, so everything is done now.
void JavaLocks::OnMonitorBlocked(JNIEnv* jni, jthread thread, jobject object) {
  const int64_t start = sampler_.Begin();
  JavaThreads::Identity owner = MonitorOwner(jni, object);
  auto wait = Describe(jni, thread, object, IdOfLock(object), false);
  wait->start = start;
  wait->owner = owner != nullptr ? std::move(owner) : MonitorOwner(jni, object);
  Suspend(IdOfThread(jni, thread), std::move(wait));
}

void JavaLocks::OnUnmount(JNIEnv* jni, jthread thread, const Thread& identity) {
  const auto blocker =
      blockers_ == nullptr ? std::nullopt : blockers_->Of(jni, thread);
  if (!blocker) return;
  const int64_t start = sampler_.Begin();
  auto wait = DescribePark(jni, thread, *blocker, IdOfLock(blocker->lock));
  wait->start = start;
  Suspend(identity.id, std::move(wait));
}

void JavaLocks::OnMount(JNIEnv* /*jni*/, jthread /*thread*/,
                        const Thread& identity) {
  Resume(identity.id, true);
}

void JavaLocks::Suspend(int64_t waiter, std::unique_ptr<Wait> wait) {
  Shard& shard = shards_[static_cast<uint64_t>(waiter) % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  shard.waits[waiter].swap(wait);
}

void JavaLocks::Resume(int64_t waiter, bool parked) {
  Shard& shard = shards_[static_cast<uint64_t>(waiter) % shards_.size()];
  std::unique_lock lock(shard.mutex);
  const auto entry = shard.waits.find(waiter);
  if (entry == shard.waits.end() || entry->second->parked != parked) return;
  const std::unique_ptr<Wait> wait =
      std::move(shard.waits.extract(entry).mapped());
  lock.unlock();
  if (const auto times = sampler_.End(wait->start, wait->lock))
    Record(*times, *wait);
}

}  // namespace jfrw::jvm
