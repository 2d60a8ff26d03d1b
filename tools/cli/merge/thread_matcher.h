#ifndef JFRW_TOOLS_CLI_MERGE_THREAD_MATCHER_H_
#define JFRW_TOOLS_CLI_MERGE_THREAD_MATCHER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "tools/cli/merge/perf_text.h"
#include "tools/cli/merge/recording_summary.h"

namespace jfrw::cli {

using TidMap = std::map<int64_t, int64_t>;  // The recording's tid, by perf's.

// The threads that process `pid` has now, from NSpid under /proc.
absl::StatusOr<TidMap> ReadTidMap(int pid);

// Finds the recording's threads among perf's, whose tids differ from theirs if
// the program ran in a pid namespace.
class ThreadMatcher {
 public:
  explicit ThreadMatcher(const RecordingSummary& summary) : summary_(summary) {}

  void Observe(const ContextSwitch& change);
  TimeRange range() const { return range_; }  // Of the switches.

  // The last name of a thread of perf's, if it has a switch.
  std::optional<std::string> NameOf(int64_t host_tid) const;

  struct Result {
    TidMap tids;
    bool shares_tids = false;
    int inferred = 0;  // How many were matched by sample times and names.
  };
  // Once, after the last switch. Adds to `known`, leaving out ambiguous
  // matches.
  Result Match(const TidMap& known);

 private:
  struct HostThread {
    std::set<std::string> names;
    std::string last_name;
    std::optional<int64_t> running_since;
    // By the recording's tid: its samples that fell while this thread ran.
    std::map<int64_t, int64_t> hits;
  };

  void EndRun(HostThread& host, int64_t time);
  int64_t SampleCount(int64_t tid) const;
  static int64_t Hits(int64_t tid, const HostThread& host);
  bool TimesAgree(int64_t tid, const HostThread& host) const;
  bool NamesAgree(int64_t tid, const HostThread& host) const;
  bool SharesTids() const;
  std::optional<int64_t> OnlyCandidate(int64_t tid, const TidMap& taken) const;

  const RecordingSummary& summary_;
  TimeRange range_;
  std::map<int64_t, HostThread> hosts_;
  std::map<int64_t, int64_t> sample_counts_;  // Within range_, by tid.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_THREAD_MATCHER_H_
