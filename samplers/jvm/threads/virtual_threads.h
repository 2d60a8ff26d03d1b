#ifndef JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREADS_H_
#define JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREADS_H_

#include <memory>

#include "absl/status/status.h"
#include "recorder/types.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// On the virtual thread, with its frames on the stack and `identity` current.
class MountListener {
 public:
  virtual ~MountListener() = default;
  virtual void OnMount(JNIEnv* jni, jthread thread, const Thread& identity) = 0;
  virtual void OnUnmount(JNIEnv* jni, jthread thread,
                         const Thread& identity) = 0;
};

// Makes a virtual thread its carrier's CurrentThread() from its next mount on.
// This slows every switch for the rest of the JVM's life, so only `vthreads`
// asks for it. Unimplemented if the JVM has none. `listener` may be null.
absl::Status FollowVirtualThreads(
    const Vm& vm, const std::shared_ptr<MountListener>& listener);

void UnfollowVirtualThreads();

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREADS_H_
