#ifndef JFRW_SAMPLERS_JVM_JFR_RECORDING_MONITOR_H_
#define JFRW_SAMPLERS_JVM_JFR_RECORDING_MONITOR_H_

#include <atomic>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "clocks/clock.h"
#include "recorder/options.h"
#include "samplers/jvm/jfr/clock_map.h"
#include "samplers/jvm/jfr/jdk_recording.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// A thread that looks after a recording of the JDK once a second. It compares
// the two clocks, and ends the chunk if they have changed their relation, since
// a chunk has one rate.
// Call it on attached threads.
class RecordingMonitor {
 public:
  // `recording` must outlive the result.
  static absl::StatusOr<std::unique_ptr<RecordingMonitor>> Start(
      const Vm& vm, JdkRecording& recording, Clock clock, LogFunction log);

  ~RecordingMonitor();

  // The map up to now.
  ClockMap CurrentMap();

 private:
  RecordingMonitor(JdkRecording& recording, Clock clock, LogFunction log);

  ClockMap::Reading ReadClocks() const;
  void Run();

  JdkRecording& recording_;
  const Clock clock_;
  const LogFunction log_;
  std::mutex mutex_;  // Guards the next two.
  ClockMap map_;
  bool needs_new_chunk_ = false;
  std::atomic<bool> stopping_ = false;
  internal::Wakeup wakeup_;
  internal::OwnThread thread_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JFR_RECORDING_MONITOR_H_
