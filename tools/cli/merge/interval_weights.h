#ifndef JFRW_TOOLS_CLI_MERGE_INTERVAL_WEIGHTS_H_
#define JFRW_TOOLS_CLI_MERGE_INTERVAL_WEIGHTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "tools/cli/merge/off_cpu_intervals.h"
#include "tools/cli/merge/stack_table.h"
#include "tools/cli/merge/wait_stacks.h"

namespace jfrw::cli {

// The time that each interval stands for in totals by stack.
//
// Most short intervals have no sample, so durations by stack would favour long
// waits. A stack's samples times the period estimates all of its time, and what
// its sampled intervals lack of that estimates its share of the others. So the
// time of the intervals without a sample moves to those with one, by those
// shares. It stays with its thread and reason, whose totals remain exact.
class IntervalWeights {
 public:
  // `streaks` must outlive it. Give it every interval, then call Finish(), then
  // Weight().
  explicit IntervalWeights(std::span<const Streak> streaks)
      : streaks_(streaks), intervals_(streaks.size()) {}

  void Add(const OffCpuInterval& interval, const WaitStack& found);
  void Finish();

  // In nanoseconds.
  int64_t Weight(const OffCpuInterval& interval, const WaitStack& found) const;

 private:
  // The durations of the intervals in which one streak has samples.
  struct StreakIntervals {
    double all = 0;
    // Those that got its stack. The others got a lock wait's.
    std::array<double, kOffCpuReasons> by_reason{};
  };

  // Over the streaks of one stack, their sampled time less their intervals'.
  struct Excess {
    double net = 0;
    double positive = 0;  // Leaves out the streaks where it is negative.
  };

  struct Group {
    std::map<StackTable::Id, Excess> stacks;
    double unsampled = 0;
    double net_excess = 0;  // Of the stacks where it is positive.
    double moved = 0;       // The part of `unsampled` that goes to those.
  };

  // A streak's excess for each nanosecond of its intervals.
  double ExcessRate(size_t streak) const;

  const std::span<const Streak> streaks_;
  std::vector<StreakIntervals> intervals_;                    // By streak.
  std::map<std::pair<int64_t, OffCpuReason>, Group> groups_;  // By tid.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_INTERVAL_WEIGHTS_H_
