#include "samplers/jvm/java_threads.h"

#include <span>
#include <vector>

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

}  // namespace

jobject NameOfThread(JNIEnv* jni, jthread thread) {
  jfieldID field = Fields(jni).name;
  return field == nullptr ? nullptr : jni->GetObjectField(thread, field);
}

int64_t IdOfThread(JNIEnv* jni, jthread thread) {
  jfieldID field = Fields(jni).id;
  return field == nullptr ? 0 : jni->GetLongField(thread, field);
}

std::optional<OwnedThread> DescribeThread(const Vm& vm, JNIEnv* jni,
                                          jthread thread, pid_t os_id) {
  jvmtiEnv* const jvmti = vm.jvmti();
  const LocalFrame frame(jni);
  jvmtiThreadInfo info{};
  if (jvmti->GetThreadInfo(thread, &info) != JVMTI_ERROR_NONE) {
    return std::nullopt;
  }
  const JvmtiArray<char> name(jvmti, info.name);
  jvmtiThreadGroupInfo group{};
  if (info.thread_group != nullptr) {
    jvmti->GetThreadGroupInfo(info.thread_group, &group);
  }
  const JvmtiArray<char> group_name(jvmti, group.name);
  return OwnedThread({.name = name.text(),
                      .id = IdOfThread(jni, thread),
                      .os_id = os_id,
                      .group = group_name.text()});
}

absl::Status JavaThreads::Declare(Recorder& recorder) {
  JFRW_ASSIGN_OR_RETURN(started_,
                        (recorder.DeclareStandard<const Thread*, const Thread*>(
                            "jdk.ThreadStart")));
  JFRW_ASSIGN_OR_RETURN(
      ended_, recorder.DeclareStandard<const Thread*>("jdk.ThreadEnd"));
  return absl::OkStatus();
}

std::optional<OwnedThread> JavaThreads::Watch(JNIEnv* jni, jthread thread,
                                              pid_t id) {
  const LocalFrame frame(jni);
  // Before the text, so that a change in between shows at the next look.
  jobject name = NameOfThread(jni, thread);
  std::optional<OwnedThread> identity = DescribeThread(vm_, jni, thread, id);
  if (!identity || sampler_ == nullptr) return identity;
  sampler_->NameThread(identity->get());
  const std::lock_guard lock(mutex_);
  if (closed_) return identity;
  Forget(jni, id);
  watched_[id] = {jni->NewWeakGlobalRef(thread), jni->NewWeakGlobalRef(name)};
  return identity;
}

// Needs `mutex_`.
void JavaThreads::Forget(JNIEnv* jni, pid_t id) {
  const auto node = watched_.extract(id);
  if (node.empty()) return;
  for (jweak reference : {node.mapped().thread, node.mapped().name}) {
    if (reference != nullptr) jni->DeleteWeakGlobalRef(reference);
  }
}

void JavaThreads::OnStart(JNIEnv* jni, jthread thread) {
  if (const auto identity = Watch(jni, thread, internal::CurrentThreadId())) {
    started_.CommitWith({.thread = &identity->get()}, &identity->get(),
                        nullptr);
  }
}

void JavaThreads::OnEnd(JNIEnv* jni, jthread thread) {
  const pid_t id = internal::CurrentThreadId();
  if (const auto identity = DescribeThread(vm_, jni, thread, id)) {
    ended_.CommitWith({.thread = &identity->get()}, &identity->get());
  }
  if (sampler_ == nullptr) return;
  {
    const std::lock_guard lock(mutex_);
    Forget(jni, id);
  }
  sampler_->RemoveCurrentThread();
}

void JavaThreads::AddExisting(JNIEnv* jni) {
  if (sampler_ == nullptr) return;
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

void JavaThreads::RefreshNames(JNIEnv* jni) {
  std::vector<pid_t> ids;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, watched] : watched_) ids.push_back(id);
  }
  for (const pid_t id : ids) {
    const LocalFrame frame(jni);
    jthread thread = nullptr;
    {
      const std::lock_guard lock(mutex_);
      const auto entry = watched_.find(id);
      if (entry == watched_.end()) continue;
      thread = jni->NewLocalRef(entry->second.thread);
      if (thread == nullptr) Forget(jni, id);
      if (thread == nullptr || jni->IsSameObject(NameOfThread(jni, thread),
                                                 entry->second.name) != 0) {
        continue;
      }
    }
    Watch(jni, thread, id);
  }
}

void JavaThreads::Close(JNIEnv* jni) {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  while (jni != nullptr && !watched_.empty())
    Forget(jni, watched_.begin()->first);
}

}  // namespace jfrw::jvm
