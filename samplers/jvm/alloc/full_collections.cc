#include "samplers/jvm/alloc/full_collections.h"

#include <chrono>
#include <thread>
#include <utility>

#include "samplers/jvm/hotspot/vm_flags.h"
#include "samplers/jvm/jvmti/java_calls.h"
#include "samplers/jvm/threads/java_threads.h"

namespace jfrw::jvm {
namespace {

jobject Runtime(JavaCalls& calls) {
  return calls
      .CallStatic("java/lang/Runtime", "getRuntime", "()Ljava/lang/Runtime;")
      .l;
}

// Past as many collections, a request is trusted.
constexpr int kProbes = 64;

}  // namespace

FullCollections::FullCollections(const Jvm& jvm,
                                 const std::atomic<bool>& is_dying,
                                 Recorder& recorder, Sweep sweep)
    : jvm_(jvm),
      is_dying_(is_dying),
      recorder_(recorder),
      sweep_(std::move(sweep)) {}

absl::Status FullCollections::Prepare(JNIEnv* jni) {
  for (int i = 0; i < kProbes; ++i) {
    const LocalFrame frame(jni);
    jobject object = jni->NewByteArray(0);
    jni->ExceptionClear();
    if (object == nullptr) break;
    probes_.push_back(jni->NewGlobalRef(object));
  }
  JavaCalls calls(jni);
  JvmtiArray<jthreadGroup> groups(jvm_.vm.jvmti());
  jint count = 0;
  jvm_.vm.jvmti()->GetTopThreadGroups(&count, groups.out());
  // It inherits no thread-local value and no class loader.
  jobject hook = calls.New(
      "java/lang/Thread",
      "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;Ljava/lang/String;JZ)V",
      count > 0 ? *groups.get() : nullptr, jobject{},
      calls.NewString("jfrw-live"), jlong{0}, JNI_FALSE);
  calls.Call(hook, "setContextClassLoader", "(Ljava/lang/ClassLoader;)V",
             jobject{});
  if (hook != nullptr) hook_id_.store(IdOfThread(jni, hook));
  calls.Call(Runtime(calls), "addShutdownHook", "(Ljava/lang/Thread;)V", hook);
  const std::lock_guard lock(mutex_);
  if (calls.status().ok()) hook_ = jni->NewGlobalRef(hook);
  return calls.status();
}

void FullCollections::OnThreadStart(JNIEnv* jni, jthread thread) {
  if (IdOfThread(jni, thread) != hook_id_.load()) return;
  const std::lock_guard lock(mutex_);
  CollectLocked(jni);
  is_over_ = true;
}

void FullCollections::Collect(JNIEnv* jni) {
  const std::lock_guard lock(mutex_);
  CollectLocked(jni);
}

void FullCollections::Finish(JNIEnv* jni) {
  const std::lock_guard lock(mutex_);
  CollectLocked(jni);
  const bool has_hook_run = std::exchange(is_over_, true);
  for (jobject probe : std::exchange(probes_, {})) jni->DeleteGlobalRef(probe);
  if (hook_ == nullptr) return;
  if (!has_hook_run && !is_dying_.load()) {
    JavaCalls calls(jni);  // It fails if the hooks have begun.
    calls.Call(Runtime(calls), "removeShutdownHook", "(Ljava/lang/Thread;)Z",
               hook_);
  }
  jni->DeleteGlobalRef(std::exchange(hook_, nullptr));
}

void FullCollections::CollectLocked(JNIEnv* jni) {
  if (is_over_) return;
  int64_t began_at = recorder_.clock().Now();
  bool is_collected = false;
  if (!is_dying_.load() || CanCollectAtDeath()) {
    // Before JDK 22, a request is dropped while a thread is in a JNI critical
    // region.
    constexpr int kAttempts = 5;
    for (int i = 0; i < kAttempts && !is_collected; ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(i));
      began_at = recorder_.clock().Now();
      is_collected = Force(jni);
    }
  }
  if (!is_collected && !std::exchange(has_warned_, true)) {
    recorder_.Log(LogLevel::kWarning,
                  is_dying_.load()
                      ? "the JVM halted and can no longer collect its heap, so "
                        "the live objects include garbage"
                      : "the JVM ignores our request to collect its heap, so "
                        "the live objects include garbage");
  }
  sweep_(jni, began_at);
}

bool FullCollections::Force(JNIEnv* jni) {
  jweak garbage = nullptr;
  if (!probes_.empty()) {
    garbage = jni->NewWeakGlobalRef(probes_.back());
    jni->DeleteGlobalRef(probes_.back());
    probes_.pop_back();
  }
  jvm_.vm.jvmti()->ForceGarbageCollection();
  if (garbage == nullptr) return true;
  const bool is_collected = jni->IsSameObject(garbage, nullptr) != 0;
  jni->DeleteWeakGlobalRef(garbage);
  return is_collected;
}

// Runtime.halt() runs no hook. These collectors need only the VM thread and its
// workers for a full collection.
bool FullCollections::CanCollectAtDeath() const {
  const VmFlags flags(jvm_.structs);
  return flags.IsOn("UseG1GC") == true || flags.IsOn("UseParallelGC") == true ||
         flags.IsOn("UseSerialGC") == true;
}

}  // namespace jfrw::jvm
