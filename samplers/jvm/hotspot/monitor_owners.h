#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_MONITOR_OWNERS_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_MONITOR_OWNERS_H_

#include <jni.h>

#include <cstdint>
#include <optional>

#include "samplers/jvm/hotspot/vm_structs.h"
#include "samplers/jvm/hotspot/vm_threads.h"

namespace jfrw::jvm {

// Reads who holds a monitor from HotSpot's own data. JVMTI would stop every
// thread to answer. Any attached thread, once the fault guard is installed.
class MonitorOwners {
 public:
  MonitorOwners(const VmStructs& structs, const VmThreads& threads);

  // HotSpot's note of an owner. All 0 if there is none, or we cannot tell.
  struct Mark {
    int64_t java_id = 0;    // From JDK 24.
    uintptr_t address = 0;  // A JavaThread, or a place in its stack.
    uintptr_t object = 0;   // Only the owner knows: it lists this object.
  };
  // For a thread that is about to block on `object`.
  Mark Read(jobject object) const noexcept;

  // Whether `mark` means the live JavaThread `thread`.
  bool Means(const Mark& mark, uintptr_t thread) const noexcept;

  // The Java id of the platform or virtual thread that `thread` runs, or 0.
  int64_t RunningId(uintptr_t thread) const noexcept;

 private:
  uintptr_t Monitor(jobject object) const noexcept;

  const VmThreads& threads_;
  // Offsets, or -1.
  int64_t owner_;
  int64_t pending_;
  int64_t stack_locker_;
  int64_t running_id_;
  int64_t stack_base_;
  int64_t stack_size_;
  int64_t lock_stack_;
  int64_t lock_stack_top_;
  int64_t lock_stack_base_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_MONITOR_OWNERS_H_
