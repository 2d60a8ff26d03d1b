#ifndef JFRW_SAMPLERS_JVM_JFR_JDK_RECORDING_H_
#define JFRW_SAMPLERS_JVM_JFR_JDK_RECORDING_H_

#include <jni.h>

#include <chrono>
#include <cstdint>
#include <ctime>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "recorder/options.h"
#include "samplers/jvm/jfr/linked_chunks.h"
#include "samplers/jvm/jfr/settings.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

class JavaCalls;

// One jdk.jfr.Recording, whose chunks stay available after the JDK's shutdown
// hook has stopped it and deleted the repository. A process has one at a time.
// Any attached thread may call it, and must be the one to destroy it.
class JdkRecording {
 public:
  using Chunks = absl::StatusOr<std::shared_ptr<const LinkedChunks>>;

  struct Options {
    JfrSettings settings;
    uint64_t max_size = 0;  // For these, 0 is no limit.
    std::chrono::nanoseconds max_age{0};
    LogFunction log;
  };

  // Fails with the reason if this live JVM has no recorder that we can run.
  static absl::Status CheckAvailable(const Vm& vm);

  // Makes the JDK's repository private to this user before any event is in it.
  // HotSpot aborts when that disk is full, so the recording keeps at most half
  // of the space that is free there now.
  static absl::StatusOr<std::unique_ptr<JdkRecording>> Start(
      const Vm& vm, const Options& options);

  // Closes the recording, and so frees its chunks.
  ~JdkRecording();

  // The JDK's folder of chunks, as it was at the start.
  const std::string& repository() const { return repository_; }
  uint64_t max_size() const { return max_size_; }

  // A function that reads the clock of the JDK's events on the calling thread.
  std::function<int64_t()> TickReader() const;

  // Begins a new chunk, unless the recording has stopped.
  absl::Status Rotate();

  // Makes the repository private again, if the JDK has moved it.
  absl::Status KeepPrivate();

  // All that is retained so far. After Snapshot(), the recording goes on.
  Chunks Snapshot() { return Collect(/*stops=*/false); }
  Chunks Stop() { return Collect(/*stops=*/true); }

 private:
  // What the listener shares. It is guarded by the monitor of the JDK's
  // recorder, which the shutdown hook holds until the repository is gone.
  struct Shared;

  explicit JdkRecording(const Vm& vm);

  absl::Status Begin(JavaCalls& java, const Options& options);
  Chunks Collect(bool stops);
  static void OnStateChanged(JNIEnv* jni, jobject listener, jobject recording);

  const Vm vm_;
  const time_t start_time_ = time(nullptr);
  const std::shared_ptr<Shared> shared_;
  jobject listener_ = nullptr;  // These are global references.
  jclass jvm_class_ = nullptr;
  jmethodID counter_time_ = nullptr;
  std::string repository_;
  uint64_t max_size_ = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JFR_JDK_RECORDING_H_
