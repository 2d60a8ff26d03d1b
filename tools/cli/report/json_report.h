#ifndef JFRW_TOOLS_CLI_REPORT_JSON_REPORT_H_
#define JFRW_TOOLS_CLI_REPORT_JSON_REPORT_H_

#include <string>

#include "tools/cli/report/findings.h"

namespace jfrw::cli::report {

// The report in the form that docs/report-json.md describes. Keys may be added,
// but one that is there keeps its meaning while "version" is 1.
std::string AsJson(const Findings& findings);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_JSON_REPORT_H_
