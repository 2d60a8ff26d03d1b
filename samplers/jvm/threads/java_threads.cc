#include "samplers/jvm/threads/java_threads.h"

#include <algorithm>
#include <span>

#include "base/status.h"
#include "base/thread.h"

namespace jfrw::jvm {
namespace {

using internal::OwnedThread;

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
  jvmtiEnv* const jvmti = vm_.jvmti();
  const LocalFrame frame(jni);
  if (os_id == 0 && jni->GetVersion() >= JNI_VERSION_19 &&
      jni->IsVirtualThread(thread) != 0) {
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

absl::Status JavaThreads::Declare(Recorder& recorder) {
  JFRW_ASSIGN_OR_RETURN(started_,
                        (recorder.DeclareStandard<const Thread*, const Thread*>(
                            "jdk.ThreadStart")));
  JFRW_ASSIGN_OR_RETURN(
      ended_, recorder.DeclareStandard<const Thread*>("jdk.ThreadEnd"));
  return absl::OkStatus();
}

JavaThreads::Identity JavaThreads::Watch(JNIEnv* jni, jthread thread,
                                         pid_t os_id, bool renamed) {
  const LocalFrame frame(jni);
  // Before the text, so that a change in between shows at the next look.
  jobject name = NameOfThread(jni, thread);
  Identity identity = Describe(jni, thread, os_id);
  if (identity == nullptr) return nullptr;
  if (sampler_ != nullptr) sampler_->NameThread(identity->get());
  const int64_t java_id = identity->get().id;
  const uintptr_t vm_thread = vm_threads_.Of(jni, thread);
  const auto watched = std::make_shared<const Watched>(
      vm_, jni->NewWeakGlobalRef(thread), jni->NewWeakGlobalRef(name),
      vm_thread, identity);
  std::shared_ptr<const Watched> earlier;
  const std::lock_guard lock(mutex_);
  earlier = Extract(java_id);
  if (closed_ || (renamed && earlier == nullptr)) return identity;
  watched_[java_id] = watched;
  if (vm_thread != 0) by_vm_thread_[vm_thread] = java_id;
  return identity;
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
  const auto indexed = by_vm_thread_.find(node.mapped()->vm_thread);
  if (indexed != by_vm_thread_.end() && indexed->second == java_id)
    by_vm_thread_.erase(indexed);
  return node.mapped();
}

void JavaThreads::OnStart(JNIEnv* jni, jthread thread) {
  if (const Identity identity =
          Watch(jni, thread, internal::CurrentThreadId())) {
    started_.CommitWith({.thread = &identity->get()}, &identity->get(),
                        nullptr);
  }
}

void JavaThreads::OnEnd(JNIEnv* jni, jthread thread) {
  if (const Identity identity = Identify(jni, thread)) {
    ended_.CommitWith({.thread = &identity->get()}, &identity->get());
    Forget(identity->get().id);
  }
  if (sampler_ != nullptr) sampler_->RemoveCurrentThread();
}

void JavaThreads::AddExisting(JNIEnv* jni) {
  const LocalFrame frame(jni);
  JvmtiArray<jthread> threads(vm_.jvmti());
  jint count = 0;
  vm_.jvmti()->GetAllThreads(&count, threads.out());
  if (jni->EnsureLocalCapacity(count + 16) != JNI_OK) jni->ExceptionClear();
  for (jthread thread : std::span(threads.get(), count)) {
    if (const pid_t id = vm_threads_.KernelId(jni, thread))
      Watch(jni, thread, id);
  }
}

JavaThreads::Identity JavaThreads::Refresh(JNIEnv* jni, int64_t java_id) {
  std::unique_lock lock(mutex_);
  const auto entry = watched_.find(java_id);
  if (entry == watched_.end()) return nullptr;
  const std::shared_ptr<const Watched> watched = entry->second;
  lock.unlock();
  jthread thread = jni->NewLocalRef(watched->thread);
  if (thread == nullptr) {
    Forget(java_id);
  } else if (jni->IsSameObject(NameOfThread(jni, thread), watched->name) == 0) {
    return Watch(jni, thread,
                 static_cast<pid_t>(watched->identity->get().os_id), true);
  }
  return watched->identity;
}

JavaThreads::Identity JavaThreads::Identify(JNIEnv* jni, jthread thread) {
  const Identity watched = Refresh(jni, IdOfThread(jni, thread));
  return watched != nullptr
             ? watched
             : Describe(jni, thread, vm_threads_.KernelId(jni, thread));
}

JavaThreads::Identity JavaThreads::Identify(JNIEnv* jni, int64_t java_id) {
  const Identity watched = Refresh(jni, java_id);
  return watched != nullptr ? watched
                            : std::make_shared<OwnedThread>(
                                  Thread{.id = java_id, .is_virtual = true});
}

JavaThreads::Found JavaThreads::Find(
    uintptr_t address, absl::FunctionRef<bool(uintptr_t)> matches) {
  const std::lock_guard lock(mutex_);
  auto found = by_vm_thread_.find(address);
  if (found == by_vm_thread_.end()) {
    found = std::ranges::find_if(
        by_vm_thread_, [&](const auto& each) { return matches(each.first); });
  }
  return found == by_vm_thread_.end() ? Found{}
                                      : Found{found->first, found->second};
}

void JavaThreads::Close() {
  decltype(watched_) forgotten;
  const std::lock_guard lock(mutex_);
  closed_ = true;
  forgotten.swap(watched_);
  by_vm_thread_.clear();
}

}  // namespace jfrw::jvm
