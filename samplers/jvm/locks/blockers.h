#ifndef JFRW_SAMPLERS_JVM_LOCKS_BLOCKERS_H_
#define JFRW_SAMPLERS_JVM_LOCKS_BLOCKERS_H_

#include <jvmti.h>

#include <cstdint>
#include <optional>

namespace jfrw::jvm {

// Tells which parked threads are waiting for a lock. docs/locks.md has the
// table. Any attached thread.
class Blockers {
 public:
  // Lives as long as the process. Null if the JDK's classes are not as we
  // expect.
  static const Blockers* Get(JNIEnv* jni);

  // Local references.
  struct Contended {
    jobject lock;
    jthread owner;  // May be null.
  };
  jobject BlockerOf(JNIEnv* jni, jthread thread) const {
    return jni->GetObjectField(thread, blocker_);
  }

  // For a thread that is parked, or is about to park.
  std::optional<Contended> Of(JNIEnv* jni, jthread thread) const;

 private:
  explicit Blockers(JNIEnv* jni);

  jthread FirstQueuedThread(JNIEnv* jni, jobject lock, jthread waiter) const;

  jclass ownable_;
  jclass reentrant_lock_;
  jclass read_write_lock_;
  jclass semaphore_;
  jclass stamped_lock_;
  jfieldID blocker_;
  jfieldID owner_;
  jfieldID head_;  // Of the queue. These three may be null.
  jfieldID next_;
  jfieldID waiter_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_LOCKS_BLOCKERS_H_
