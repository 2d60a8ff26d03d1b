#ifndef JFRW_TOOLS_CLI_MERGE_SAMPLE_CHECK_H_
#define JFRW_TOOLS_CLI_MERGE_SAMPLE_CHECK_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "tools/cli/merge/recording_summary.h"

namespace jfrw::cli {

// Checks perf's off-CPU intervals against the recording's samples. A thread is
// on a CPU when it is sampled, so an interval with a sample in it is wrong.
class SampleCheck {
 public:
  struct Conflict {
    int64_t tid = 0;  // The recording's.
    TimeRange interval;
    size_t samples = 0;
  };

  // Uses the samples in `window`.
  SampleCheck(const RecordingSummary& summary, TimeRange window);

  // Whether the interval has no sample in it. Give a thread's intervals in
  // order.
  bool Accept(int64_t tid, TimeRange interval, bool is_preempted);

  bool has_samples() const { return !threads_.empty(); }
  const std::vector<Conflict>& conflicts() const { return conflicts_; }

  // Whether conflicts are common and at many moments, as when the clocks
  // differ. A burst of lost switches puts all of its conflicts at one moment.
  bool ConflictsAreWidespread() const;

 private:
  struct SampledThread {
    std::vector<CpuSample> samples;
    size_t next = 0;  // The first that is after the last interval.
  };

  std::map<int64_t, SampledThread> threads_;
  std::vector<Conflict> conflicts_;
  size_t sampled_runs_ = 0;  // On-CPU intervals that have a sample.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_SAMPLE_CHECK_H_
