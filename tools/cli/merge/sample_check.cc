#include "tools/cli/merge/sample_check.h"

#include <algorithm>

namespace jfrw::cli {
namespace {

// Without --ns, perf script cuts times to microseconds.
constexpr int64_t kToleranceNanos = 2000;

constexpr size_t kPervasiveMoments = 3;
constexpr size_t kSampledRunsPerConflict = 4;

}  // namespace

SampleCheck::SampleCheck(const Survey& survey, TimeRange window) {
  for (const CpuSample& sample : survey.samples) {
    if (sample.time >= window.begin && sample.time <= window.end)
      threads_[sample.tid].times.push_back(sample.time);
  }
}

bool SampleCheck::Accept(int64_t tid, TimeRange stay) {
  const auto found = threads_.find(tid);
  if (found == threads_.end()) return true;
  SampledThread& thread = found->second;
  const auto pass_until = [&](int64_t time) {
    const size_t first = thread.next;
    while (thread.next < thread.times.size() &&
           thread.times[thread.next] < time)
      ++thread.next;
    return thread.next - first;
  };
  if (pass_until(stay.begin + kToleranceNanos) > 0) ++sampled_runs_;
  const size_t inside = pass_until(stay.end - kToleranceNanos);
  if (inside > 0) conflicts_.push_back({tid, stay, inside});
  return inside == 0;
}

bool SampleCheck::ConflictsArePervasive() const {
  // Counts the fewest moments such that every false stay has one of them.
  std::vector<Conflict> by_end = conflicts_;
  std::ranges::sort(by_end, {}, [](const Conflict& c) { return c.stay.end; });
  size_t moments = 0;
  int64_t last_moment = INT64_MIN;
  for (const Conflict& conflict : by_end) {
    if (conflict.stay.begin <= last_moment) continue;
    last_moment = conflict.stay.end;
    ++moments;
  }
  return moments >= kPervasiveMoments &&
         conflicts_.size() * kSampledRunsPerConflict >= sampled_runs_;
}

}  // namespace jfrw::cli
