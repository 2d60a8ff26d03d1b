#include "tools/cli/merge/interval_weights.h"

#include <algorithm>
#include <cmath>

namespace jfrw::cli {
namespace {

using Source = WaitStack::Source;

// Chance alone leaves a thread with half of the samples that it should have.
// With still fewer, the rest of its time stays without a stack.
constexpr double kMaxExtrapolation = 2;

int64_t Duration(const OffCpuInterval& interval) {
  return interval.time.end - interval.time.begin;
}

}  // namespace

void IntervalWeights::Add(const OffCpuInterval& interval,
                          const WaitStack& found) {
  const auto duration = static_cast<double>(Duration(interval));
  if (found.source == Source::kNone)
    groups_[{interval.tid, interval.reason()}].unsampled += duration;
  if (!found.streak) return;
  StreakIntervals& intervals = intervals_[*found.streak];
  intervals.all += duration;
  if (found.source == Source::kWallSample)
    intervals.by_reason[static_cast<size_t>(interval.reason())] += duration;
}

double IntervalWeights::ExcessRate(size_t streak) const {
  const StreakIntervals& intervals = intervals_[streak];
  return intervals.all == 0
             ? 0
             : streaks_[streak].nanos_in_window / intervals.all - 1;
}

void IntervalWeights::Finish() {
  for (size_t i = 0; i < streaks_.size(); ++i) {
    for (size_t reason = 0; reason < kOffCpuReasons; ++reason) {
      const double nanos = ExcessRate(i) * intervals_[i].by_reason[reason];
      if (nanos == 0) continue;
      Excess& excess =
          groups_[{streaks_[i].tid, static_cast<OffCpuReason>(reason)}]
              .stacks[streaks_[i].stack];
      excess.net += nanos;
      excess.positive += std::max(nanos, 0.0);
    }
  }
  for (auto& [key, group] : groups_) {
    for (const auto& [stack, excess] : group.stacks)
      group.net_excess += std::max(excess.net, 0.0);
    group.moved =
        std::min(group.unsampled, kMaxExtrapolation * group.net_excess);
  }
}

int64_t IntervalWeights::Weight(const OffCpuInterval& interval,
                                const WaitStack& found) const {
  const int64_t duration = Duration(interval);
  const auto entry = groups_.find({interval.tid, interval.reason()});
  if (found.source == Source::kLockWait || entry == groups_.end() ||
      entry->second.moved == 0) {
    return duration;
  }
  const Group& group = entry->second;
  if (!found.streak) {
    return std::llround(static_cast<double>(duration) *
                        (1 - group.moved / group.unsampled));
  }
  const auto stack = group.stacks.find(found.stack);
  const double own = ExcessRate(*found.streak) * static_cast<double>(duration);
  if (stack == group.stacks.end() || stack->second.net <= 0 || own <= 0)
    return duration;
  const double gain = group.moved * (stack->second.net / group.net_excess) *
                      (own / stack->second.positive);
  // Text whose times go backwards can make any sum.
  constexpr double kMaxGain = 0x1p61;
  return duration + std::llround(std::min(gain, kMaxGain));
}

}  // namespace jfrw::cli
