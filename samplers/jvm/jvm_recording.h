#ifndef JFRW_SAMPLERS_JVM_JVM_RECORDING_H_
#define JFRW_SAMPLERS_JVM_JVM_RECORDING_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "recorder/recorder.h"
#include "samplers/cpu/cpu_sampler.h"
#include "samplers/jvm/hotspot/jvm.h"
#include "samplers/jvm/locks/java_locks.h"
#include "samplers/jvm/stacks/java_stacks.h"
#include "samplers/jvm/threads/java_thread_names.h"
#include "samplers/jvm/threads/java_threads.h"

namespace jfrw::jvm {

// The resolver and the walker are chosen to suit the JVM.
struct JvmRecordingOptions {
  RecorderOptions recorder;
  std::optional<CpuSamplerOptions> cpu;
  std::optional<LockSamplerOptions> locks;
  bool native_frames = true;
  bool virtual_threads = false;
};

// One recording of a JVM: a recorder, and the samplers that feed it. There is
// one at a time. Calls must not overlap.
class JvmRecording : public std::enable_shared_from_this<JvmRecording> {
 public:
  // In Agent_OnLoad, or on an attached thread.
  static absl::StatusOr<std::shared_ptr<JvmRecording>> Start(
      const Jvm& jvm, JvmRecordingOptions options);

  // Once, on an attached thread, as soon as the JVM is live.
  void OnLive(JNIEnv* jni);

  // Before the JVM dies, and on an attached thread once it is live.
  absl::Status Stop();

  Recorder& recorder() { return *recorder_; }
  const CpuSampler* cpu_sampler() const { return cpu_.get(); }

 private:
  JvmRecording(const Jvm& jvm, bool virtual_threads)
      : jvm_(jvm), virtual_threads_(virtual_threads), names_(jvm) {}

  absl::Status StartSamplers(const JvmRecordingOptions& options);

  const Jvm& jvm_;
  const bool virtual_threads_;
  JavaThreadNames names_;
  std::shared_ptr<JavaStacks> stacks_;
  std::unique_ptr<Recorder> recorder_;
  std::unique_ptr<CpuSampler> cpu_;
  std::unique_ptr<JavaThreads> threads_;
  std::unique_ptr<LockSampler> lock_sampler_;
  std::unique_ptr<JavaLocks> locks_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVM_RECORDING_H_
