#ifndef JFRW_SAMPLERS_JVM_THREADS_FIRST_MOUNT_WAITS_H_
#define JFRW_SAMPLERS_JVM_THREADS_FIRST_MOUNT_WAITS_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// Estimates how long a new virtual thread has waited for its first carrier. The
// JVM posts no event before that, but it gives out thread ids in order. So this
// polls the next id for as long as the scheduler has a queue, and a thread has
// waited for the periods that end in the polls since its id was given out. That
// is unbiased, unless the thread was made long before it was started.
class FirstMountWaits {
 public:
  explicit FirstMountWaits(const Vm& vm) : vm_(vm) {}

  // On one attached thread. It does nothing if the JDK is unknown to us.
  void Poll(JNIEnv* jni);
  // On the same, after the last Poll().
  void Release(JNIEnv* jni);

  // In nanoseconds, at the thread's first mount. Any thread.
  int64_t WaitOf(int64_t java_id);

 private:
  struct Period {
    int64_t start;
    int64_t next_id;  // At its end.
  };

  void Connect(JNIEnv* jni);
  bool HasQueue(JNIEnv* jni) const;

  const Vm& vm_;
  bool has_tried_to_connect_ = false;
  jobject scheduler_ = nullptr;  // Not null if the next three are set.
  jmethodID has_submissions_ = nullptr;
  jmethodID count_tasks_ = nullptr;
  const std::atomic<int64_t>* next_id_ = nullptr;

  std::atomic<int64_t> first_id_without_wait_{0};
  std::mutex mutex_;  // Guards the rest.
  int64_t last_poll_ = 0;
  std::array<Period, 1024> periods_{};  // Since a poll last found no queue.
  size_t count_ = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_FIRST_MOUNT_WAITS_H_
