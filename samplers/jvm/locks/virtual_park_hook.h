// A virtual thread that parks is unmounted, and never reaches Unsafe.park().
// JVMTI shows that only through events on every mount, which are slow.
#ifndef JFRW_SAMPLERS_JVM_LOCKS_VIRTUAL_PARK_HOOK_H_
#define JFRW_SAMPLERS_JVM_LOCKS_VIRTUAL_PARK_HOOK_H_

#include "recorder/options.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// On the virtual thread, before and after it parks on a lock. A token that is
// not 0 is passed to `end`. Neither may throw.
struct VirtualParkListener {
  jlong (*begin)(JNIEnv*, jclass, jobject blocker);
  void (*end)(JNIEnv*, jclass, jlong token, jobject blocker);
};

// For the environment that HookVirtualParks() is given. It shares one because
// on JDK 21 each environment costs the JVM memory for every virtual thread.
void AddVirtualParkCallbacks(jvmtiEventCallbacks& callbacks);

// Has LockSupport call `listener`, which is the same in every call, for the
// rest of the JVM's life. That takes a retransformation, so a program that has
// made no virtual thread is left alone until it does. A failure goes to `log`.
// On an attached thread.
void HookVirtualParks(const Vm& vm, jvmtiEnv* jvmti, JNIEnv* jni,
                      VirtualParkListener listener, LogFunction log);

// Stops waiting for the first virtual thread.
void CancelVirtualParkHook(jvmtiEnv* jvmti);

// Whether LockSupport has been changed.
bool AreVirtualParksHooked();

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_LOCKS_VIRTUAL_PARK_HOOK_H_
