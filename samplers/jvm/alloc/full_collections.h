#ifndef JFRW_SAMPLERS_JVM_ALLOC_FULL_COLLECTIONS_H_
#define JFRW_SAMPLERS_JVM_ALLOC_FULL_COLLECTIONS_H_

#include <jni.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "recorder/recorder.h"
#include "samplers/jvm/hotspot/jvm.h"

namespace jfrw::jvm {

// Collects the whole heap, so that weak references show what is reachable.
//
// HotSpot stops its collector's threads before VMDeath, and a request to ZGC or
// Shenandoah would then never return. So the collection for the exit is made
// earlier, by a shutdown hook. Thread-safe, on attached threads.
class FullCollections {
 public:
  // `sweep` follows each collection, and gets the time at which that began.
  using Sweep = std::function<void(JNIEnv*, int64_t began_at)>;
  // `is_dying` is true from VMDeath on.
  FullCollections(const Jvm& jvm, const std::atomic<bool>& is_dying,
                  Recorder& recorder, Sweep sweep);

  // Once, before the rest. It adds the hook, a thread with nothing to run.
  absl::Status Prepare(JNIEnv* jni);
  // Call it from every ThreadStart event.
  void OnThreadStart(JNIEnv* jni, jthread thread);

  // Does nothing after the hook's collection, or after Finish().
  void Collect(JNIEnv* jni);
  // The same for the last time. Removes the hook.
  void Finish(JNIEnv* jni);

 private:
  void CollectLocked(JNIEnv* jni);
  // Whether garbage was in fact collected.
  bool Force(JNIEnv* jni);
  bool CanCollectAtDeath() const;

  const Jvm& jvm_;
  const std::atomic<bool>& is_dying_;
  Recorder& recorder_;
  const Sweep sweep_;
  std::atomic<int64_t> hook_id_{0};
  std::mutex mutex_;  // Guards what follows, and is held during a collection.
  jobject hook_ = nullptr;
  // Objects to drop, one for each collection, which shows that it took place.
  // Allocating one in a full heap would be an OutOfMemoryError, and could end
  // the JVM.
  std::vector<jobject> probes_;
  bool is_over_ = false;
  bool has_warned_ = false;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_ALLOC_FULL_COLLECTIONS_H_
