// Time by span name, and the slowest requests.
#ifndef JFRW_TOOLS_CLI_REPORT_SPAN_TABLES_H_
#define JFRW_TOOLS_CLI_REPORT_SPAN_TABLES_H_

#include <cstddef>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "profile/spans.h"

namespace jfrw::cli::report {

struct SpanTables {
  struct Name {
    std::string name;
    size_t depth = 0;
    profile::SpanTimes times;
    size_t more = 0;  // If not 0, the row sums so many names and has none.
  };

  // Has `top` outermost names, twice as many under them, and a third as many
  // requests. Empty if there are no spans.
  static SpanTables Of(const profile::Profile& profile, size_t top);

  profile::SpanTimes
      all;  // In spans or not, but without idle threads and ours.
  profile::SpanTimes outside;
  std::vector<Name> names;  // Each before those under it.
  std::vector<profile::SpanSummary::Request> slowest;
};

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_SPAN_TABLES_H_
