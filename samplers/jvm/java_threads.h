#ifndef JFRW_SAMPLERS_JVM_JAVA_THREADS_H_
#define JFRW_SAMPLERS_JVM_JAVA_THREADS_H_

#include <sys/types.h>

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "recorder/recorder.h"
#include "samplers/cpu/cpu_sampler.h"
#include "samplers/jvm/hotspot/vm_threads.h"
#include "samplers/jvm/vm.h"
#include "samplers/owned_thread.h"

namespace jfrw::jvm {

// These read the thread's fields. The name is a string, or null.
jobject NameOfThread(JNIEnv* jni, jthread thread);
int64_t IdOfThread(JNIEnv* jni, jthread thread);

// A Java thread's name, group and id, as they are now. Nothing if the JVM does
// not say.
std::optional<internal::OwnedThread> DescribeThread(const Vm& vm, JNIEnv* jni,
                                                    jthread thread,
                                                    pid_t os_id);

// Follows the platform threads of a JVM for one recording: writes their starts
// and ends, and tells the CPU sampler their names. Any attached thread.
class JavaThreads {
 public:
  // `sampler` may be null.
  JavaThreads(const Vm& vm, const VmThreads& vm_threads, CpuSampler* sampler)
      : vm_(vm), vm_threads_(vm_threads), sampler_(sampler) {}

  absl::Status Declare(Recorder& recorder);

  // On the thread itself.
  void OnStart(JNIEnv* jni, jthread thread);
  void OnEnd(JNIEnv* jni, jthread thread);

  // Call this after the events above are on, so that no thread falls between.
  void AddExisting(JNIEnv* jni);

  // JVMTI has no event for Thread.setName(), so this looks for changes.
  void RefreshNames(JNIEnv* jni);

  // Frees the references to threads, and takes no more.
  void Close(JNIEnv* jni);

 private:
  // Weak, so that a thread whose end we miss can still be collected.
  struct Watched {
    jweak thread;
    jweak name;
  };

  std::optional<internal::OwnedThread> Watch(JNIEnv* jni, jthread thread,
                                             pid_t id);
  void Forget(JNIEnv* jni, pid_t id);

  const Vm& vm_;
  const VmThreads& vm_threads_;
  CpuSampler* const sampler_;
  Event<const Thread*, const Thread*> started_;
  Event<const Thread*> ended_;

  // Guards what follows. Its holders are in native code, and the JVM waits for
  // none of them, so they may call JNI.
  std::mutex mutex_;
  std::unordered_map<pid_t, Watched> watched_;
  bool closed_ = false;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JAVA_THREADS_H_
