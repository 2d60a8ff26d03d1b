#include "tools/cli/merge/sample_check.h"

#include <algorithm>

namespace jfrw::cli {
namespace {

// Without --ns, perf script cuts times to microseconds.
constexpr int64_t kToleranceNanos = 2000;

constexpr size_t kWidespreadMoments = 3;
constexpr size_t kSampledRunsPerConflict = 4;

}  // namespace

SampleCheck::SampleCheck(const RecordingSummary& summary, TimeRange window) {
  for (const CpuSample& sample : summary.samples) {
    if (sample.time >= window.begin && sample.time <= window.end)
      threads_[sample.tid].samples.push_back(sample);
  }
}

bool SampleCheck::Accept(int64_t tid, TimeRange interval, bool is_preempted) {
  const auto found = threads_.find(tid);
  if (found == threads_.end()) return true;
  SampledThread& thread = found->second;
  const auto pass_until = [&](int64_t time, bool counts_wall) {
    size_t passed = 0;
    for (; thread.next < thread.samples.size() &&
           thread.samples[thread.next].time < time;
         ++thread.next) {
      if (counts_wall || !thread.samples[thread.next].is_wall) ++passed;
    }
    return passed;
  };
  if (pass_until(interval.begin + kToleranceNanos, true) > 0) ++sampled_runs_;
  const size_t inside =
      pass_until(interval.end - kToleranceNanos, !is_preempted);
  if (inside > 0) conflicts_.push_back({tid, interval, inside});
  return inside == 0;
}

bool SampleCheck::ConflictsAreWidespread() const {
  // Counts the fewest moments such that every conflicting interval contains
  // one.
  std::vector<Conflict> by_end = conflicts_;
  std::ranges::sort(by_end, {},
                    [](const Conflict& c) { return c.interval.end; });
  size_t moments = 0;
  int64_t last_moment = INT64_MIN;
  for (const Conflict& conflict : by_end) {
    if (conflict.interval.begin <= last_moment) continue;
    last_moment = conflict.interval.end;
    ++moments;
  }
  return moments >= kWidespreadMoments &&
         conflicts_.size() * kSampledRunsPerConflict >= sampled_runs_;
}

}  // namespace jfrw::cli
