#ifndef JFRW_TOOLS_CLI_MERGE_RECORDING_SUMMARY_H_
#define JFRW_TOOLS_CLI_MERGE_RECORDING_SUMMARY_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/rewrite/input.h"

namespace jfrw::cli {

inline constexpr char kOffCpuEvent[] = "jfrw.OffCpu";
inline constexpr char kWallSampleEvent[] = "profiler.WallClockSample";

// In nanoseconds of CLOCK_MONOTONIC.
struct TimeRange {
  void Include(int64_t time) {
    begin = std::min(begin, time);
    end = std::max(end, time);
  }
  TimeRange Within(TimeRange other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool empty() const { return begin >= end; }

  int64_t begin = INT64_MAX;
  int64_t end = INT64_MIN;
};

// A thread as the recording shows it. A tid has several if it was renamed or
// used again.
struct RecordedThread {
  std::string name;
  std::string group;
  int64_t tid = 0;
  int64_t java_id = 0;
  int64_t first_seen = INT64_MAX;
};

// A moment at which a thread was on a CPU.
struct CpuSample {
  int64_t time = 0;
  int32_t tid = 0;
  bool is_wall = false;  // It then may only have been waiting for a CPU.
};

// The tid in a java.lang.Thread, or 0 unless it is a kernel thread.
int64_t KernelTid(const format::ReadValue& thread);

// What a merge needs to know of a recording.
struct RecordingSummary {
  // Refuses a recording that cannot be merged, and says what to do instead.
  static absl::StatusOr<RecordingSummary> Of(const rewrite::Input& input);

  const RecordedThread& ThreadAt(int64_t tid, int64_t time) const;

  TimeRange range;
  int64_t epoch_offset = 0;  // Ticks plus this are nanoseconds since 1970.
  // The CPU sampler does, with jfrw.Thread, and so does the wall-clock sampler.
  bool lists_all_threads = false;
  std::map<int64_t, std::vector<RecordedThread>>
      threads;                     // By tid, oldest first.
  std::vector<CpuSample> samples;  // In order of time.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_RECORDING_SUMMARY_H_
