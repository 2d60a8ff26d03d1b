#ifndef JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREADS_H_
#define JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREADS_H_

#include "absl/status/status.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// Makes a virtual thread its carrier's CurrentThread() from its next mount on.
// This slows every mount and unmount for the rest of the JVM's life, so only
// `vthreads` asks for it. Unimplemented if the JVM has none.
absl::Status FollowVirtualThreads(const Vm& vm);

void UnfollowVirtualThreads();

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREADS_H_
