#ifndef JFRW_TOOLS_CLI_MERGE_WAIT_STACKS_H_
#define JFRW_TOOLS_CLI_MERGE_WAIT_STACKS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/rewrite/input.h"
#include "tools/cli/merge/off_cpu_intervals.h"
#include "tools/cli/merge/recording_summary.h"
#include "tools/cli/merge/stack_table.h"

namespace jfrw::cli {

// What the recording knows of one off-CPU interval.
struct WaitStack {
  enum class Source : uint8_t { kNone, kWallSample, kLockWait };

  Source source = Source::kNone;
  StackTable::Id stack = 0;
  StackTable::Id context = 0;
  double sampled_nanos = 0;  // Its wall-clock samples times their period.
};

// A recording's wall-clock samples and lock waits, by thread and time. Its
// memory follows the number of those events in one window of time.
class WaitStacks {
 public:
  // Once, before the rest.
  absl::Status Read(const rewrite::Input& recording, TimeRange window);

  bool has_wall_samples() const { return has_wall_samples_; }
  bool has_context_fields() const { return has_context_fields_; }
  const StackTable& table() const { return table_; }

  // The lock wait in which the interval began, or else the wall-clock samples
  // that fell in it.
  WaitStack Find(const OffCpuInterval& interval) const;

  // If the thread's samples in the window show it in one wait until `time`, the
  // time of the first.
  std::optional<int64_t> WaitingSince(int64_t tid, int64_t time) const;

 private:
  // One event: `count` samples at even steps from `first` to `last`.
  struct SampleRun {
    int64_t CountBefore(int64_t time) const;

    int64_t first = 0;
    int64_t last = 0;
    int64_t period = 0;  // 0 if it is unknown.
    int32_t count = 1;
    StackTable::Id stack = 0;
    StackTable::Id context = 0;
    bool is_waiting = false;
  };

  struct LockWait {
    TimeRange time;
    StackTable::Id stack = 0;
    StackTable::Id context = 0;
  };

  // Both lists are in order of time.
  struct Thread {
    std::vector<SampleRun> runs;
    std::vector<LockWait> lock_waits;
  };

  void ReadChunk(const format::Chunk& chunk);
  void AddRun(const format::ReadValue& event);
  void AddLockWait(const format::ReadValue& event);
  static WaitStack FindSamples(const Thread& thread,
                               const OffCpuInterval& interval);

  TimeRange window_;
  int64_t period_ = 0;  // Of the wall-clock samples that are being read.
  StackTable table_;
  std::map<int64_t, Thread> threads_;  // By tid.
  bool has_wall_samples_ = false;
  bool has_context_fields_ = false;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_WAIT_STACKS_H_
