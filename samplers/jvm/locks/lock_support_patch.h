// The bytecode that lets us see a virtual thread park.
#ifndef JFRW_SAMPLERS_JVM_LOCKS_LOCK_SUPPORT_PATCH_H_
#define JFRW_SAMPLERS_JVM_LOCKS_LOCK_SUPPORT_PATCH_H_

#include <jni.h>

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "samplers/jvm/jvmti/class_file.h"

namespace jfrw::jvm {

// The class that defines, for each way in which LockSupport parks a virtual
// thread, a static method like this:
//
//   static void park(ARGUMENTS) {
//     Object blocker = LockSupport.getBlocker(Thread.currentThread());
//     long token = 0;
//     if (blocker instanceof AbstractOwnableSynchronizer ||
//         blocker instanceof StampedLock) token = begin(blocker);
//     try { ORIGINAL(ARGUMENTS); } finally { if (token != 0) end(token,
//     blocker); }
//   }
ClassFile MakeParkWrapper(jlong (*begin)(JNIEnv*, jclass, jobject blocker),
                          void (*end)(JNIEnv*, jclass, jlong token,
                                      jobject blocker));

// The class file of LockSupport, in which park(Object) and parkNanos(Object,
// long) call those methods. Each call keeps its length, so that no offset or
// stack map changes. Platform threads run the same code as before.
absl::StatusOr<std::string> PatchLockSupport(std::string_view original);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_LOCKS_LOCK_SUPPORT_PATCH_H_
