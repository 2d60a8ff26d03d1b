#ifndef JFRW_TOOLS_CLI_REPORT_TEXT_REPORT_H_
#define JFRW_TOOLS_CLI_REPORT_TEXT_REPORT_H_

#include <string>

#include "tools/cli/report/findings.h"

namespace jfrw::cli::report {

// The report for a terminal. Without `is_utf8`, only names can be other than
// ASCII.
std::string AsText(const Findings& findings, bool is_utf8);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_TEXT_REPORT_H_
