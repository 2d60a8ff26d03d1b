#ifndef JFRW_SAMPLERS_JVM_THREADS_JAVA_THREADS_H_
#define JFRW_SAMPLERS_JVM_THREADS_JAVA_THREADS_H_

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "absl/functional/function_ref.h"
#include "recorder/recorder.h"
#include "samplers/cpu/cpu_sampler.h"
#include "samplers/jvm/hotspot/vm_threads.h"
#include "samplers/jvm/jvmti/vm.h"
#include "samplers/owned_thread.h"

namespace jfrw::jvm {

inline constexpr char kVirtualGroup[] = "VirtualThreads";

// These read the thread's fields. The name is a string, or null.
jobject NameOfThread(JNIEnv* jni, jthread thread);
int64_t IdOfThread(JNIEnv* jni, jthread thread);

// Follows the platform threads of a JVM for one recording: writes their starts
// and ends, and tells the samplers who they are. Any attached thread.
class JavaThreads {
 public:
  using Identity = std::shared_ptr<const internal::OwnedThread>;

  // `sampler` may be null.
  JavaThreads(const Vm& vm, const VmThreads& vm_threads, CpuSampler* sampler)
      : vm_(vm), vm_threads_(vm_threads), sampler_(sampler) {}

  absl::Status Declare(Recorder& recorder);

  // On the thread itself.
  void OnStart(JNIEnv* jni, jthread thread);
  void OnEnd(JNIEnv* jni, jthread thread);

  // Call this after the events above are on, so that no thread falls between.
  void AddExisting(JNIEnv* jni);

  // A platform or virtual thread as it is now. Null if the JVM does not say.
  Identity Identify(JNIEnv* jni, jthread thread);
  // The same by Java id. One that we do not follow is taken to be virtual, and
  // has no name.
  Identity Identify(JNIEnv* jni, int64_t java_id);

  struct Found {
    uintptr_t vm_thread = 0;
    int64_t java_id = 0;
  };
  // The thread whose JavaThread is `address`, or else one that `matches`.
  Found Find(uintptr_t address,
             absl::FunctionRef<bool(uintptr_t vm_thread)> matches);

  // Frees the references to threads, and takes no more.
  void Close();

 private:
  struct Watched {
    ~Watched();

    const Vm& vm;
    // Weak, so that a thread whose end we miss can still be collected.
    jweak thread;
    jweak name;
    uintptr_t vm_thread;
    Identity identity;
  };

  Identity Describe(JNIEnv* jni, jthread thread, pid_t os_id) const;
  // A `renamed` thread that has ended meanwhile stays forgotten.
  Identity Watch(JNIEnv* jni, jthread thread, pid_t os_id,
                 bool renamed = false);
  // Null unless the thread is watched.
  Identity Refresh(JNIEnv* jni, int64_t java_id);
  void Forget(int64_t java_id);
  // Needs `mutex_`. Let go of the result only after unlocking.
  std::shared_ptr<const Watched> Extract(int64_t java_id);

  const Vm& vm_;
  const VmThreads& vm_threads_;
  CpuSampler* const sampler_;
  Event<const Thread*, const Thread*> started_;
  Event<const Thread*> ended_;

  // Guards what follows. Its holders make no JNI call, in which a debugger
  // could suspend them.
  std::mutex mutex_;
  // By Java id.
  std::unordered_map<int64_t, std::shared_ptr<const Watched>> watched_;
  std::unordered_map<uintptr_t, int64_t> by_vm_thread_;
  bool closed_ = false;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_JAVA_THREADS_H_
