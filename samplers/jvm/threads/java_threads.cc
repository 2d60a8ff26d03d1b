#include "samplers/jvm/threads/java_threads.h"

#include <pthread.h>

#include <algorithm>
#include <optional>
#include <span>

#include "base/status.h"
#include "base/thread.h"
#include "recorder/recorder_access.h"
#include "samplers/core/pacing.h"
#include "samplers/jvm/jvmti/event_route.h"

namespace jfrw::jvm {
namespace {

using internal::OwnedThread;
using Route = EventRoute<JavaThreads>;

// Reading the fields, unlike calling getId(), runs none of the host's code.
struct ThreadFields {
  jfieldID id;
  jfieldID name;
};

const ThreadFields& Fields(JNIEnv* jni) {
  static const ThreadFields fields{
      FindField(jni, "java/lang/Thread", "tid", "J"),
      FindField(jni, "java/lang/Thread", "name", "Ljava/lang/String;")};
  return fields;
}

// GetThreadInfo() would hold up the thread's mounts, and it may own a lock.
JavaThreads::Identity DescribeVirtual(JNIEnv* jni, jthread thread) {
  auto* const name = static_cast<jstring>(NameOfThread(jni, thread));
  std::string text;
  if (name != nullptr) {
    text.resize(jni->GetStringUTFLength(name));
    jni->GetStringUTFRegion(name, 0, jni->GetStringLength(name), text.data());
  }
  return std::make_shared<OwnedThread>(
      Thread{text, IdOfThread(jni, thread), 0, kVirtualGroup, true});
}

}  // namespace

jobject NameOfThread(JNIEnv* jni, jthread thread) {
  jfieldID field = Fields(jni).name;
  return field == nullptr ? nullptr : jni->GetObjectField(thread, field);
}

int64_t IdOfThread(JNIEnv* jni, jthread thread) {
  jfieldID field = Fields(jni).id;
  return field == nullptr ? 0 : jni->GetLongField(thread, field);
}

JavaThreads::Identity JavaThreads::Describe(JNIEnv* jni, jthread thread,
                                            pid_t os_id) const {
  jvmtiEnv* const jvmti = jvm_.vm.jvmti();
  if (os_id == 0 && IsVirtualThread(jni, thread)) {
    return DescribeVirtual(jni, thread);
  }
  jvmtiThreadInfo info{};
  if (jvmti->GetThreadInfo(thread, &info) != JVMTI_ERROR_NONE) return nullptr;
  const JvmtiArray<char> name(jvmti, info.name);
  jvmtiThreadGroupInfo group{};
  if (info.thread_group != nullptr)
    jvmti->GetThreadGroupInfo(info.thread_group, &group);
  const JvmtiArray<char> group_name(jvmti, group.name);
  return std::make_shared<OwnedThread>(
      Thread{name.text(), IdOfThread(jni, thread), os_id, group_name.text()});
}

size_t JavaThreads::PlannedMemory(size_t memory_limit) {
  return internal::FloorForThreads(memory_limit, kBytesPerThread);
}

JavaThreads::JavaThreads(const Jvm& jvm,
                         std::shared_ptr<internal::SamplerContext> context)
    : jvm_(jvm),
      context_(std::move(context)),
      account_(context_->recorder->memory(), "more Java threads",
               PlannedMemory(context_->recorder->memory_limit())) {}

absl::StatusOr<std::shared_ptr<JavaThreads>> JavaThreads::Create(
    const Jvm& jvm, std::shared_ptr<internal::SamplerContext> context) {
  Recorder& recorder = *context->recorder;
  std::shared_ptr<JavaThreads> threads(
      new JavaThreads(jvm, std::move(context)));
  JFRW_ASSIGN_OR_RETURN(threads->started_,
                        (recorder.DeclareStandard<const Thread*, const Thread*>(
                            "jdk.ThreadStart")));
  JFRW_ASSIGN_OR_RETURN(
      threads->ended_,
      recorder.DeclareStandard<const Thread*>("jdk.ThreadEnd"));
  return threads;
}

absl::Status JavaThreads::SetThreadEvents(
    const Vm& vm, jvmtiEventMode mode,
    std::initializer_list<jvmtiEvent> events) {
  const auto prepare = [](jvmtiEnv* jvmti) {
    jvmtiEventCallbacks callbacks{};
    callbacks.ThreadStart = [](jvmtiEnv*, JNIEnv* jni, jthread thread) {
      const int64_t detached = ExpectExit(IdOfThread(jni, thread));
      Route::Deliver(
          [&](JavaThreads& all) { all.OnStart(jni, thread, detached); });
    };
    callbacks.ThreadEnd = [](jvmtiEnv*, JNIEnv* jni, jthread thread) {
      Route::Deliver([&](JavaThreads& all) { all.OnEnd(jni, thread); });
    };
    return Check(jvmti, jvmti->SetEventCallbacks(&callbacks, sizeof callbacks),
                 "follow its threads");
  };
  JFRW_ASSIGN_OR_RETURN(jvmtiEnv* const jvmti,
                        Route::Get().Environment(vm, prepare));
  return SetEvents(jvmti, mode, events);
}

absl::Status JavaThreads::Subscribe(
    JNIEnv* jni, const std::shared_ptr<JavaThreads>& threads) {
  const Jvm& jvm = threads->jvm_;
  Route::Get().Add(threads);
  // The events first, so that no thread starts unseen.
  absl::Status status = SetThreadEvents(jvm.vm, JVMTI_ENABLE);
  ForEachPlatformThread(jvm.vm, jni, [&](jthread thread) {
    const LocalFrame frame(jni);
    if (const pid_t id = jvm.threads.KernelId(jni, thread))
      threads->StopListeningForEnds(
          threads->Watch(jni, thread, id, /*is_polled=*/true));
  });
  JavaThreads* const self = threads.get();
  self->on_flush_ = internal::RecorderAccess::OnFlush(
      *self->context_->recorder, [self](FlushReason) { self->PollForEnds(); },
      /*needs_period=*/[self] { return self->polls_for_ends_.load(); });
  return status;
}

void JavaThreads::Unsubscribe() {
  if (!Route::Get().HasOtherThan(this))
    SetThreadEvents(jvm_.vm, JVMTI_DISABLE).IgnoreError();
  Route::Get().Remove(this);
  on_flush_ = {};
  decltype(watched_) forgotten;
  decltype(unfreed_) unfreed;
  const std::lock_guard lock(mutex_);
  closed_ = true;
  forgotten.swap(watched_);
  unfreed.swap(unfreed_);
  by_vm_thread_.clear();
  by_stack_base_.clear();
}

JavaThreads::Identity JavaThreads::Watch(JNIEnv* jni, jthread thread,
                                         pid_t os_id, bool is_polled,
                                         bool renamed) {
  // Before the text, so that a change in between shows at the next look.
  jobject name = NameOfThread(jni, thread);
  Identity identity = Describe(jni, thread, os_id);
  if (identity == nullptr) return nullptr;
  context_->threads.Add(os_id, identity);
  const int64_t java_id = identity->get().id;
  const uintptr_t vm_thread = jvm_.threads.Of(jni, thread);
  const auto watched = std::make_shared<const Watched>(
      jvm_.vm, jni->NewWeakGlobalRef(thread), jni->NewWeakGlobalRef(name),
      vm_thread, jvm_.threads.StackOf(vm_thread), identity, is_polled);
  NoteRecent(vm_thread);
  std::shared_ptr<const Watched> earlier;
  decltype(unfreed_) unfreed;
  const std::lock_guard lock(mutex_);
  unfreed.swap(unfreed_);
  earlier = Extract(java_id);
  if (closed_ || (renamed && earlier == nullptr) ||
      !account_.TryReserve(kBytesPerThread))
    return identity;
  watched_[java_id] = watched;
  if (vm_thread != 0) by_vm_thread_[vm_thread] = watched.get();
  if (watched->stack.base != 0)
    by_stack_base_[watched->stack.base] = watched.get();
  return identity;
}

JavaThreads::Identity JavaThreads::TryIdentifyCurrent() noexcept {
  const uintptr_t vm_thread = jvm_.threads.Current().value_or(0);
  for (int tries = 0; vm_thread != 0 && tries < 100; ++tries) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) continue;
    const auto found = by_vm_thread_.find(vm_thread);
    return found != by_vm_thread_.end() ? found->second->identity : nullptr;
  }
  return nullptr;
}

JavaThreads::Watched::~Watched() {
  JNIEnv* const jni = vm.Jni();
  for (jweak reference : {thread, name}) {
    if (jni != nullptr && reference != nullptr)
      jni->DeleteWeakGlobalRef(reference);
  }
}

void JavaThreads::Forget(int64_t java_id) {
  std::shared_ptr<const Watched> forgotten;
  const std::lock_guard lock(mutex_);
  forgotten = Extract(java_id);
}

std::shared_ptr<const JavaThreads::Watched> JavaThreads::Extract(
    int64_t java_id) {
  const auto node = watched_.extract(java_id);
  if (node.empty()) return nullptr;
  const Watched* const watched = node.mapped().get();
  // A later thread may have the same address by now.
  const auto unindex = [&](auto& index, uintptr_t key) {
    const auto entry = index.find(key);
    if (entry != index.end() && entry->second == watched) index.erase(entry);
  };
  unindex(by_vm_thread_, watched->vm_thread);
  unindex(by_stack_base_, watched->stack.base);
  account_.Release(kBytesPerThread);
  return node.mapped();
}

void JavaThreads::OnStart(JNIEnv* jni, jthread thread, int64_t detached) {
  if (detached == 0 && polls_for_ends_.load()) {
    // It may have been attached since before the recording.
    context_->threads.Visit(
        internal::CurrentThreadId(), [&](const internal::KernelThread& kernel) {
          if (const OwnedThread* const given = kernel.given_identity())
            detached = given->get().id;
          return true;
        });
  }
  if (detached != 0 && detached != IdOfThread(jni, thread))
    EndUnannounced(detached);
  if (const Identity identity = Watch(jni, thread, internal::CurrentThreadId(),
                                      /*is_polled=*/false)) {
    StopListeningForEnds(identity);
    started_.CommitWith({.thread = &identity->get()}, &identity->get(),
                        nullptr);
  }
}

void JavaThreads::OnEnd(JNIEnv* jni, jthread thread) {
  if (const Identity identity = Identify(jni, thread)) {
    ended_.CommitWith({.thread = &identity->get()}, &identity->get());
    Forget(identity->get().id);
  }
  // A native thread that detaches lives on, and keeps its timer until it exits.
  context_->threads.DetachCurrent();
  ExpectExit(IdOfThread(jni, thread));
}

int64_t JavaThreads::ExpectExit(int64_t java_id) {
  static const std::optional<pthread_key_t> at_exit = [] {
    pthread_key_t key = 0;
    const int error = pthread_key_create(&key, [](void* id) {
      Route::Deliver([&](JavaThreads& all) {
        all.OnExit(reinterpret_cast<intptr_t>(id));
      });
    });
    return error == 0 ? std::optional(key) : std::nullopt;
  }();
  if (!at_exit) return 0;
  void* const earlier = pthread_getspecific(*at_exit);
  // A null value would get no call.
  pthread_setspecific(*at_exit,
                      reinterpret_cast<void*>(java_id != 0 ? java_id : -1));
  return reinterpret_cast<intptr_t>(earlier);
}

void JavaThreads::OnExit(int64_t java_id) {
  EndUnannounced(java_id);
  context_->threads.RemoveCurrent();
}

void JavaThreads::StopListeningForEnds(const Identity& started) {
  if (started == nullptr || started->get().group != "CarrierThreads" ||
      polls_for_ends_.load() || jvm_.vm.FeatureVersion() >= 25) {
    return;
  }
  polls_for_ends_.store(true);
  SetThreadEvents(jvm_.vm, JVMTI_DISABLE, {JVMTI_EVENT_THREAD_END})
      .IgnoreError();
}

void JavaThreads::EndUnannounced(int64_t java_id) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const Watched> watched = Extract(java_id);
  if (watched == nullptr) return;
  const Identity identity = watched->identity;
  unfreed_.push_back(std::move(watched));
  lock.unlock();
  // The registry has the name that its last sample found.
  std::optional<OwnedThread> latest;
  context_->threads.Visit(static_cast<pid_t>(identity->get().os_id),
                          [&](const internal::KernelThread& thread) {
                            if (thread.given_identity() == identity.get())
                              latest.emplace(thread.Identity());
                            return true;
                          });
  const Thread& ended = latest ? latest->get() : identity->get();
  ended_.CommitWith({.thread = &ended}, &ended);
}

void JavaThreads::PollForEnds() {
  if (!polls_for_ends_.load() || internal::SteadyClock::now() < next_poll_)
    return;
  next_poll_ = internal::Paced(1000, [&] {
    std::vector<Identity> polled;
    {
      const std::lock_guard lock(mutex_);
      for (const auto& [java_id, watched] : watched_) {
        if (watched->is_polled) polled.push_back(watched->identity);
      }
    }
    for (const Identity& each : polled) {
      if (!internal::ThreadExists(static_cast<pid_t>(each->get().os_id)))
        EndUnannounced(each->get().id);
    }
  });
}

JavaThreads::Identity JavaThreads::Refresh(JNIEnv* jni, int64_t java_id) {
  std::unique_lock lock(mutex_);
  const auto entry = watched_.find(java_id);
  if (entry == watched_.end()) return nullptr;
  const std::shared_ptr<const Watched> watched = entry->second;
  if (jni == nullptr) return watched->identity;
  lock.unlock();
  jthread thread = jni->NewLocalRef(watched->thread);
  if (thread == nullptr) {
    Forget(java_id);
  } else if (jni->IsSameObject(NameOfThread(jni, thread), watched->name) == 0) {
    const LocalFrame frame(jni);
    return Watch(jni, thread,
                 static_cast<pid_t>(watched->identity->get().os_id),
                 watched->is_polled, /*renamed=*/true);
  }
  return watched->identity;
}

JavaThreads::Identity JavaThreads::Identify(JNIEnv* jni, jthread thread) {
  if (Identity watched = Refresh(jni, IdOfThread(jni, thread))) return watched;
  const LocalFrame frame(jni);
  return Describe(jni, thread, jvm_.threads.KernelId(jni, thread));
}

JavaThreads::Identity JavaThreads::Identify(JNIEnv* jni, int64_t java_id) {
  const Identity watched = Refresh(jni, java_id);
  return watched != nullptr
             ? watched
             : std::make_shared<OwnedThread>(Thread{
                   .id = java_id, .group = kVirtualGroup, .is_virtual = true});
}

JavaThreads::Identity JavaThreads::IdentifyQuickly(JNIEnv* jni, jthread thread,
                                                   int64_t java_id) {
  Identity& cached =
      unwatched_[static_cast<uint64_t>(java_id) % unwatched_.size()];
  std::unique_lock lock(mutex_);
  if (const auto entry = watched_.find(java_id); entry != watched_.end())
    return entry->second->identity;
  if (cached != nullptr && cached->get().id == java_id) return cached;
  lock.unlock();
  Identity identity = Identify(jni, thread);
  lock.lock();
  return cached = std::move(identity);
}

JavaThreads::Found JavaThreads::Find(uintptr_t address) {
  const std::lock_guard lock(mutex_);
  const Watched* found = nullptr;
  if (const auto same = by_vm_thread_.find(address);
      same != by_vm_thread_.end()) {
    found = same->second;
  } else if (const auto above = by_stack_base_.upper_bound(address);
             above != by_stack_base_.end() &&
             above->first - address <= above->second->stack.size) {
    found = above->second;
  }
  if (found == nullptr) return {};
  return {found->vm_thread, found->identity->get().id};
}

std::vector<uintptr_t> JavaThreads::VmThreadList() {
  const std::lock_guard lock(mutex_);
  std::vector<uintptr_t> list;
  list.reserve(by_vm_thread_.size());
  for (const auto& [vm_thread, watched] : by_vm_thread_)
    list.push_back(vm_thread);
  return list;
}

void JavaThreads::NoteRecent(uintptr_t vm_thread) {
  if (FindRecent([&](uintptr_t each) { return each == vm_thread; }) != 0)
    return;
  recent_[recent_count_.fetch_add(1) % recent_.size()].store(vm_thread);
}

}  // namespace jfrw::jvm
