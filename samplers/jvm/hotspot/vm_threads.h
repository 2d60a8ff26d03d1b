#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_VM_THREADS_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_VM_THREADS_H_

#include <jni.h>
#include <pthread.h>
#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "base/fence.h"
#include "samplers/jvm/hotspot/thread_specific.h"
#include "samplers/jvm/hotspot/vm_memory.h"
#include "samplers/jvm/hotspot/vm_structs.h"

namespace jfrw::jvm {

// Finds HotSpot's own object for a thread. On another JVM it finds nothing.
class VmThreads {
 public:
  explicit VmThreads(const VmStructs& structs);

  // Once, on an attached platform thread, as soon as the JVM is live.
  void FindTlsKey(const Vm& vm, JNIEnv* jni);

  // A platform thread's object and its id in the kernel, or 0. After
  // FindTlsKey().
  uintptr_t Of(JNIEnv* jni, jthread thread) const {
    // A caller asks again to learn that what it has read was not yet freed.
    internal::AcquireFence();
    return pointer_field_ == nullptr
               ? 0
               : jni->GetLongField(thread, pointer_field_);
  }
  pid_t KernelId(JNIEnv* jni, jthread thread) const;

  // The bounds of the stack of the JavaThread `thread`, or 0.
  struct Stack {
    uintptr_t base = 0;  // Its high end.
    size_t size = 0;
  };
  Stack StackOf(uintptr_t thread) const;

  // The calling thread's object, 0 if the JVM does not know the thread, and
  // nothing if we cannot tell. Async-signal-safe, which GetEnv() is not: on a
  // thread that the JVM has never seen, it allocates thread-local storage.
  std::optional<uintptr_t> Current() const noexcept {
    const int key = key_.load(std::memory_order_acquire);
    if (key < 0) return std::nullopt;
    return reinterpret_cast<uintptr_t>(pthread_getspecific(key));
  }

  // The same if the thread can run Java code, and else 0. Only inside
  // Guarded().
  uintptr_t CurrentJavaThread() const noexcept {
    const uintptr_t thread = Current().value_or(0);
    return IsJavaThread(thread) ? thread : 0;
  }

  // The object of any thread of this process, in constant time. It is 0 if the
  // JVM does not know the thread or is not yet live, and nothing if we cannot
  // tell. These two only inside Guarded().
  std::optional<uintptr_t> OfKernelThread(pid_t id) const noexcept {
    if (key_.load(std::memory_order_acquire) < 0) return 0;
    return specific_ ? specific_->Of(id) : std::nullopt;
  }
  bool IsJavaThread(uintptr_t thread) const noexcept {
    // Past the end of a Thread that is no JavaThread, this reads other memory.
    return thread != 0 && Load(thread + jni_offset_) ==
                              reinterpret_cast<uintptr_t>(jni_functions_);
  }

 private:
  const std::optional<VmStructs::Field> os_thread_;
  const std::optional<VmStructs::Field> kernel_id_;
  const std::optional<VmStructs::Field> stack_base_;
  const std::optional<VmStructs::Field> stack_size_;
  jfieldID pointer_field_ = nullptr;  // Of java.lang.Thread.
  // Such a thread has its JNIEnv inside it.
  uintptr_t jni_offset_ = 0;
  const JNINativeInterface_* jni_functions_ = nullptr;
  std::optional<ThreadSpecific> specific_;
  std::atomic<int> key_{-1};  // Publishes the four above.
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_VM_THREADS_H_
