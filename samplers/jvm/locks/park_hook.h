#ifndef JFRW_SAMPLERS_JVM_LOCKS_PARK_HOOK_H_
#define JFRW_SAMPLERS_JVM_LOCKS_PARK_HOOK_H_

#include <jni.h>

#include "absl/status/status.h"

namespace jfrw::jvm {

// The native code of Unsafe.park().
using ParkFunction = void (*)(JNIEnv*, jobject unsafe, jboolean absolute,
                              jlong time);

// Binds Unsafe.park() to `hook`, which is the same in every call, and leaves it
// so: each rebinding leaks a compiled native wrapper. A later call binds it
// again only if another profiler has replaced the binding. One thread at a
// time.
absl::Status HookPark(JNIEnv* jni, ParkFunction hook);

// The original function, which the hook must call.
ParkFunction OriginalPark();

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_LOCKS_PARK_HOOK_H_
