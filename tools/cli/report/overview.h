#ifndef JFRW_TOOLS_CLI_REPORT_OVERVIEW_H_
#define JFRW_TOOLS_CLI_REPORT_OVERVIEW_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profile/filter.h"
#include "profile/profile.h"
#include "profile/thread_pools.h"
#include "tools/cli/report/code_index.h"
#include "tools/cli/report/code_tables.h"
#include "tools/cli/report/load.h"
#include "tools/cli/report/table.h"
#include "tools/cli/report/view_tables.h"

namespace jfrw::cli::report {

// What a reader should look at first, in one view. Times are in nanoseconds
// from Profile::start_nanos. A level is the amount of `scale` in a nanosecond,
// so for CPU time it is a number of cores.
struct Overview {
  struct Change {
    LoadChange::Kind kind = LoadChange::Kind::kSpike;
    double begin = 0;
    double end = 0;
    double level = 0;
    double baseline = 0;
    std::string
        pool;  // The one that makes most of the difference, if one does.
    std::string flags;  // "--from 22s --to 25s".
  };

  struct WarmUp {
    double end = 0;
    double share = 0;  // The JIT's, until then.
    double share_after = 0;
    std::string flags;  // Those that skip it. Empty if it lasts to the end.
  };

  struct LongestPause {
    uint64_t nanos = 0;
    double begin = 0;
    std::string name;
    std::string at;  // As --from takes it.
  };

  // `busy` is null if the recording has no view with events.
  static Overview Of(const BusyPart* busy, const CodeIndex& index,
                     const profile::ThreadPools& pools,
                     const profile::Filter& filter, size_t top);

  const profile::Profile::View* view = nullptr;
  Scale scale;
  double mean_level = 0;
  double column_nanos = 0;
  std::vector<double>
      levels;  // By column. Empty if the recording has no length.
  std::vector<Change> changes;  // In the order of time.
  std::optional<WarmUp> warm_up;
  // The share that ran in a JVM's interpreter, if that is large.
  std::optional<double> interpreted;
  std::optional<LongestPause> longest_pause;
  Rows pools;
  std::vector<HotRow> hot_code;
};

// The share of the time for which the garbage collector stopped the program.
double PausedShare(const profile::Profile& profile);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_OVERVIEW_H_
