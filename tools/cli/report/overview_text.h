#ifndef JFRW_TOOLS_CLI_REPORT_OVERVIEW_TEXT_H_
#define JFRW_TOOLS_CLI_REPORT_OVERVIEW_TEXT_H_

#include "tools/cli/report/findings.h"
#include "tools/cli/report/text.h"

namespace jfrw::cli::report {

// The first screen, after the lines that describe the recording. It draws with
// block characters if `is_utf8`, and otherwise in ASCII.
void WriteOverview(const Findings& findings, bool is_utf8, Text& out);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_OVERVIEW_TEXT_H_
