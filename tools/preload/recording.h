// A recorder and its samplers, for native code.
#ifndef JFRW_TOOLS_PRELOAD_RECORDING_H_
#define JFRW_TOOLS_PRELOAD_RECORDING_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "recorder/recorder.h"
#include "samplers/cpu/cpu_sampler.h"
#include "session/setup.h"
#include "tools/preload/lock_waits.h"

namespace jfrw::preload {

class Recording {
 public:
  // The result must never be destroyed.
  static absl::StatusOr<std::unique_ptr<Recording>> Start(
      const session::Options& options);

  // From the thread that starts or ends. Harmless after Finish().
  void OnThreadStart();
  void OnThreadEnd();

  // Logs what fails.
  void Finish();

 private:
  LogFunction log_;
  session::Outputs outputs_;
  std::shared_ptr<NativeStacks> stacks_;
  std::unique_ptr<Recorder> recorder_;
  // Each is null if it was not asked for.
  std::unique_ptr<CpuSampler> cpu_;
  std::unique_ptr<LockWaits> locks_;
};

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_RECORDING_H_
