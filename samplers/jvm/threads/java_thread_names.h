#ifndef JFRW_SAMPLERS_JVM_THREADS_JAVA_THREAD_NAMES_H_
#define JFRW_SAMPLERS_JVM_THREADS_JAVA_THREAD_NAMES_H_

#include <jni.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "samplers/core/thread_names.h"
#include "samplers/jvm/hotspot/jvm.h"

namespace jfrw::jvm {

// Reads the name of a HotSpot thread in its signal handler, or while it
// sleeps. JVMTI has no event
// for Thread.setName() and hides CompilerThreads, so this follows oops from the
// JavaThread into the Java heap.
class JavaThreadNames final : public internal::ThreadNameSource {
 public:
  // Another session may follow virtual threads where this one does not.
  JavaThreadNames(const Jvm& jvm, bool virtual_threads)
      : jvm_(jvm), virtual_threads_(virtual_threads) {}

  bool UsesSetIdentities() const noexcept override { return virtual_threads_; }

  // Once, on an attached thread, as soon as the JVM is live. Fails unless it
  // can read that thread's own name; after a failure, Read() always returns
  // nullopt.
  absl::Status ReadLayout(JNIEnv* jni);

  // Returns nullopt while a collector may be moving the objects.
  std::optional<std::string_view> Read(
      const ucontext_t& context, const Thread& known,
      internal::NameBuffer& buffer) const noexcept override;
  std::optional<std::string_view> ReadSleeping(
      const SleepingThread& thread, const Thread& known,
      internal::NameBuffer& buffer) const noexcept override;

  // The same as Read(), outside a signal handler.
  std::optional<std::string_view> ReadCurrent(
      const Thread& known, internal::NameBuffer& buffer) const noexcept;

 private:
  using Name = std::optional<std::string_view>;

  // Addresses of the JVM's variables, or 0 where the collector has none.
  struct Heap {
    bool compressed = false;  // Fields hold narrowOops.
    uintptr_t base = 0;       // CompressedOops::base() and shift().
    uintptr_t shift = 0;
    uintptr_t is_collecting = 0;  // In a stop-the-world GC.
    uintptr_t collections = 0;
    uintptr_t z_bad_mask = 0;  // ZGC: the color bits of a stale oop.
    uintptr_t z_shift = 0;
    // Shenandoah: the mark word of a moved object points to its copy.
    bool has_forwarding_pointers = false;
  };
  // In bytes, from the start of each object.
  struct Offsets {
    int64_t thread_object = 0;  // These two are in a JavaThread.
    int64_t virtual_thread_object = -1;
    bool thread_object_is_oop_handle = false;
    int64_t own_name = -1;  // In a NamedThread.
    int64_t thread_id = 0;  // In a java.lang.Thread.
    int64_t thread_name = 0;
    int64_t string_value = 0;
    int64_t string_coder = -1;  // JDK 8 has none, and an array of chars.
    int64_t array_length = 0;
    int64_t array_data = 0;
  };

  bool ReadHeapLayout();
  bool ReadFieldOffsets(JNIEnv* jni);
  bool ProbeArrayLayout(JNIEnv* jni);

  // These run inside Guarded(). An oop is returned as 0 if it is null or may
  // have moved.
  uintptr_t LoadOop(uintptr_t slot, bool compressed) const noexcept;
  Name OfThread(uintptr_t thread, const Thread& known,
                internal::NameBuffer& buffer) const noexcept;
  Name OfJavaThread(uintptr_t thread, const Thread& known,
                    internal::NameBuffer& buffer) const noexcept;
  Name OfOtherThread(uintptr_t thread, std::string_view kernel_name,
                     internal::NameBuffer& buffer) const noexcept;

  const Jvm& jvm_;
  const bool virtual_threads_;
  Heap heap_;
  Offsets offsets_;
  std::atomic<bool> ready_{false};  // Publishes the two above.
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_JAVA_THREAD_NAMES_H_
