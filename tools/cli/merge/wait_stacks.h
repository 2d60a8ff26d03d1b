#ifndef JFRW_TOOLS_CLI_MERGE_WAIT_STACKS_H_
#define JFRW_TOOLS_CLI_MERGE_WAIT_STACKS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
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
  StackTable::Id stack = 0;  // A sample may have none.
  StackTable::Id context = 0;
  std::optional<size_t> streak;  // Its samples', even if a lock wait covers it.
};

// A thread's waiting samples in a row that have one stack and context, whatever
// running samples lie between them. Or one event of running samples.
struct Streak {
  int64_t tid = 0;
  TimeRange time;
  int64_t count = 0;
  double nanos_in_window = 0;  // The samples there, times their period.
  StackTable::Id stack = 0;
  StackTable::Id context = 0;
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

  const std::vector<Streak>& streaks() const { return streaks_; }

  // The lock wait in which the interval began, or else a wall-clock sample that
  // was taken in it, or else a long streak around it.
  WaitStack Find(const OffCpuInterval& interval) const;

  // If the thread's samples in the window show it in one wait until `time`, the
  // time of the first.
  std::optional<int64_t> WaitingSince(int64_t tid, int64_t time) const;

 private:
  // One event. It has a sample at `first`, one at `last`, and the others at
  // unknown moments between, one in each period.
  struct SampleRun {
    double EstimateCountIn(TimeRange time) const;

    int64_t first = 0;
    int64_t last = 0;
    int64_t period = 0;  // 0 if it is unknown.
    size_t streak = 0;
    int32_t count = 1;
    StackTable::Id stack = 0;
    StackTable::Id context = 0;
  };

  struct LockWait {
    TimeRange time;
    StackTable::Id stack = 0;
    StackTable::Id context = 0;
  };

  // The lists are in order of time.
  struct Thread {
    std::vector<SampleRun> waiting;
    std::vector<SampleRun> running;
    std::vector<LockWait> lock_waits;
  };

  void ReadChunk(const format::Chunk& chunk);
  void AddRun(const format::ReadValue& event);
  void AddLockWait(const format::ReadValue& event);
  void AddStreaks(int64_t tid, std::span<SampleRun> runs, bool joins);
  std::optional<size_t> FindStreak(const Thread& thread,
                                   const OffCpuInterval& interval) const;
  static const SampleRun* FindRun(std::span<const SampleRun> runs,
                                  const OffCpuInterval& interval,
                                  int64_t max_delay);

  TimeRange window_;
  int64_t period_ = 0;  // Of the wall-clock samples that are being read.
  StackTable table_;
  std::map<int64_t, Thread> threads_;  // By tid.
  std::vector<Streak> streaks_;
  bool has_wall_samples_ = false;
  bool has_context_fields_ = false;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_WAIT_STACKS_H_
