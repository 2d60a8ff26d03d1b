#ifndef JFRW_SAMPLERS_CPU_CPU_LOAD_H_
#define JFRW_SAMPLERS_CPU_CPU_LOAD_H_

#include <sys/types.h>

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "clocks/posix_clock.h"
#include "recorder/recorder.h"
#include "samplers/owned_thread.h"

namespace jfrw::internal {

// Writes jdk.CPULoad and jdk.ThreadCPULoad. As in the JDK, the first is a share
// of all the machine's processors, and the second of those that the process may
// use.
class CpuLoad {
 public:
  explicit CpuLoad(Recorder& recorder) : recorder_(recorder) {}

  absl::Status Prepare();

  // Covers the time since the last call. While the process is idle it writes
  // only the first period, so that an idle recording does not grow. One thread.
  // Returns whether it was idle.
  bool ReportProcess();

  // What has been reported of a thread, in nanoseconds.
  struct ThreadUsage {
    int64_t wall = ReadNanos(CLOCK_MONOTONIC);
    int64_t cpu = 0;
    int64_t ticked_user = 0;
    int64_t ticked_total = 0;
  };
  // `cpu` is cumulative, from 0. Writes nothing for a thread that has hardly
  // run. Any thread.
  void ReportThread(pid_t id, int64_t cpu, ThreadUsage& usage,
                    absl::FunctionRef<OwnedThread()> identify) const;

 private:
  struct Reading {
    static Reading Take();

    int64_t wall = 0;
    int64_t user = 0;
    int64_t system = 0;
    int64_t machine_busy = 0;  // In the units of /proc/stat.
    int64_t machine_total = 0;
  };

  Recorder& recorder_;
  Event<float, float, float> process_load_;
  Event<float, float> thread_load_;
  int machine_processors_ = 1;
  int allowed_processors_ = 1;
  Reading last_;
  bool was_idle_ = false;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_CPU_LOAD_H_
