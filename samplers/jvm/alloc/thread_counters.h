#ifndef JFRW_SAMPLERS_JVM_ALLOC_THREAD_COUNTERS_H_
#define JFRW_SAMPLERS_JVM_ALLOC_THREAD_COUNTERS_H_

#include <jni.h>

#include <cstdint>
#include <optional>

#include "samplers/jvm/hotspot/jvm.h"

namespace jfrw::jvm {

// Reads the bytes that a HotSpot thread has allocated, and sets when the JVM
// next sends it SampledObjectAlloc. A `thread` is a JavaThread.
//
// The JVM's own choice of samples does not add up. Before JDK 25, an allocation
// outside the TLAB is judged without the bytes used inside it (JDK-8356372).
// And each new thread seeds the one generator with its address, so threads that
// reuse an address all draw the same first gap.
class ThreadCounters {
 public:
  // Nothing if this JVM's threads are not laid out as in JDK 11 to 25.
  static std::optional<ThreadCounters> Find(const Jvm& jvm, int jdk_version);

  struct Reading {
    uint64_t allocated = 0;  // As getThreadAllocatedBytes() gives it.
    uint64_t tlab_free = 0;
    uint64_t tlab_size = 0;  // That the next one will have.
    // Only a larger object is put outside the TLAB.
    uint64_t tlab_waste_limit = 0;
  };

  // These three are for the calling thread.
  Reading Read(JNIEnv* jni, uintptr_t thread) const noexcept;
  // Asks for an event no later than the allocation that passes `gap` more
  // bytes. It may come earlier.
  void RequestEvent(uintptr_t thread, const Reading& now,
                    uint64_t gap) const noexcept;
  // Sends the allocation that passes `bytes` more down the slow path, where the
  // JVM samples.
  void EndFastPathAfter(uintptr_t thread, uint64_t bytes) const noexcept;

  // For any platform thread, even one that is ending, once the fault guard is
  // installed. Asks for an event at its next slow path, and returns what it has
  // allocated.
  std::optional<uint64_t> RequestFirstEvent(const VmThreads& threads,
                                            JNIEnv* jni, jthread thread) const;

 private:
  Reading ReadOnce(uintptr_t thread) const noexcept;

  // Offsets in a thread.
  int64_t allocated_ = 0;
  int64_t until_sample_ = 0;
  int64_t start_ = 0;
  int64_t top_ = 0;
  int64_t end_ = 0;
  int64_t desired_size_ = 0;
  int64_t waste_limit_ = 0;
  bool forgets_tlab_ = false;
  // It sets none in the TLAB after an allocation outside it.
  bool forgets_sample_point_ = false;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_ALLOC_THREAD_COUNTERS_H_
