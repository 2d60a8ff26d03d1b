// Pairs the switches in perf's text.
#ifndef JFRW_TOOLS_CLI_MERGE_OFF_CPU_INTERVALS_H_
#define JFRW_TOOLS_CLI_MERGE_OFF_CPU_INTERVALS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "tools/cli/merge/perf_text.h"
#include "tools/cli/merge/recording_summary.h"
#include "tools/cli/merge/thread_matcher.h"

namespace jfrw::cli {

enum class OffCpuReason : uint8_t { kSleeping, kIo, kPreempted };
inline constexpr size_t kOffCpuReasons = 3;

struct OffCpuInterval {
  OffCpuReason reason() const;

  int64_t tid = 0;  // The recording's.
  TimeRange time;
  // Null if the thread left its CPU before perf's text begins.
  const ContextSwitch* switch_out = nullptr;
  int64_t next_switch_out = INT64_MAX;  // The thread then ran until this time.
};

// Switches out that another switch out follows, with no switch in between.
struct UnpairedSwitches {
  uint64_t count = 0;
  double seconds = 0;  // From each to the next.
};

enum class PerfStacks : uint8_t { kRead, kSkip };

// Streams the intervals of the threads in `tids`, clipped to `window`. Each
// thread's come in order. A switch that has both a sched_switch line and
// records counts once.
absl::StatusOr<UnpairedSwitches> ForEachInterval(
    const std::string& path, const TidMap& tids, TimeRange window,
    PerfStacks stacks,
    absl::FunctionRef<absl::Status(const OffCpuInterval&)> use);

// Recognizes sched_switch lines that were recorded for one process only. The
// tracepoint fires in the thread that leaves, so such text lacks every switch
// from another process, or from idle, to a thread of that one.
class SwitchInCheck {
 public:
  void Observe(const ContextSwitch& change);
  bool LacksSwitchIns() const;

 private:
  struct Task {
    uint64_t arrivals = 0;
    bool has_left = false;
  };

  std::map<int64_t, Task> tasks_;  // By perf's tid.
  uint64_t switches_ = 0;
  bool has_records_ = false;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_OFF_CPU_INTERVALS_H_
