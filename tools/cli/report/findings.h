#ifndef JFRW_TOOLS_CLI_REPORT_FINDINGS_H_
#define JFRW_TOOLS_CLI_REPORT_FINDINGS_H_

#include <optional>
#include <string>
#include <vector>

#include "profile/filter.h"
#include "profile/profile.h"
#include "tools/cli/report/callers.h"
#include "tools/cli/report/code_index.h"
#include "tools/cli/report/overview.h"
#include "tools/cli/report/span_tables.h"
#include "tools/cli/report/table.h"
#include "tools/cli/report/view_tables.h"

namespace jfrw::cli::report {

// All that a report says. The text and the JSON are two forms of it.
struct Findings {
  struct Callers {
    std::string method;
    const profile::Profile::View* view = nullptr;
    Scale scale;
    CallerTree tree;
  };

  const profile::Profile& profile;
  const profile::Filter& filter;
  const CodeIndex& index;
  // If there are callers, the rest is empty.
  std::optional<Callers> callers;
  Overview overview;
  SpanTables spans;
  std::vector<ViewTables> views;
};

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_FINDINGS_H_
