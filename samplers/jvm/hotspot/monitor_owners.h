#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_MONITOR_OWNERS_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_MONITOR_OWNERS_H_

#include <jni.h>

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "samplers/jvm/hotspot/vm_structs.h"

namespace jfrw::jvm {

// Reads who holds a monitor from HotSpot's own data. JVMTI would stop every
// thread to answer. Any attached thread, once the fault guard is installed.
class MonitorOwners {
 public:
  explicit MonitorOwners(const VmStructs& structs);

  // What an ObjectMonitor says of its owner. All 0 if there is none, or we
  // cannot tell.
  struct Owner {
    int64_t java_id = 0;    // From JDK 24.
    uintptr_t address = 0;  // A JavaThread, or a BasicLock on its stack.
    // The owner is anonymous: the thread that has this object in its LockStack.
    uintptr_t object = 0;
  };

  // Of `object`, which the JavaThread `waiter` is entering.
  Owner Read(uintptr_t waiter, jobject object) const noexcept;

  // A local reference to the object that the JavaThread `waiter` is entering,
  // or null. The waiter must not leave its MonitorContendedEntered event
  // meanwhile, or the monitor could be freed. `is_alive` tells whether
  // `waiter` has still not been freed.
  jobject PendingObject(JNIEnv* jni, uintptr_t waiter,
                        absl::FunctionRef<bool()> is_alive) const noexcept;

  // With an `object` of 0, whether the LockStack has any.
  bool HasInLockStack(uintptr_t thread, uintptr_t object) const noexcept;

  // The Java id of the platform or virtual thread that `thread` runs, or 0.
  int64_t RunningId(uintptr_t thread) const noexcept;

 private:
  uintptr_t Monitor(uintptr_t waiter, jobject object) const noexcept;

  // Offsets, or -1.
  int64_t owner_;
  int64_t pending_;
  int64_t stack_locker_;
  int64_t running_id_;
  int64_t object_;
  int64_t lock_stack_;
  int64_t lock_stack_top_;
  int64_t lock_stack_base_;
  // From JDK 16, `_object` is a WeakHandle and not an oop.
  bool object_is_handle_;
  bool checks_jni_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_MONITOR_OWNERS_H_
