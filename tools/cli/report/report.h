#ifndef JFRW_TOOLS_CLI_REPORT_REPORT_H_
#define JFRW_TOOLS_CLI_REPORT_REPORT_H_

#include "tools/cli/arguments.h"

namespace jfrw::cli {

extern const Command kReport;

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_REPORT_REPORT_H_
