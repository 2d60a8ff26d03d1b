#ifndef JFRW_TOOLS_CLI_REPORT_SPAN_TABLES_H_
#define JFRW_TOOLS_CLI_REPORT_SPAN_TABLES_H_

#include <cstddef>

#include "profile/profile.h"
#include "tools/cli/report/tables.h"

namespace jfrw::cli {

// Time by span name, and the slowest requests. Nothing if there are no spans.
void SpanTables(const profile::Profile& profile, size_t top, Tables& out);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_REPORT_SPAN_TABLES_H_
