#ifndef JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREAD_LIST_H_
#define JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREAD_LIST_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// java.lang.VirtualThread, or null until the program has initialized that.
jclass VirtualThreadClassIfUsed(const Vm& vm, JNIEnv* jni);

// Lends `visit` each virtual thread that the JDK's thread dump would list.
// JVMTI has no such list. It runs the JDK's Java code, unless the program has
// made no virtual thread, and holds up no other thread.
absl::Status ForEachVirtualThread(const Vm& vm, JNIEnv* jni,
                                  absl::FunctionRef<void(jthread)> visit);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_VIRTUAL_THREAD_LIST_H_
