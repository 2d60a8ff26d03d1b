#ifndef JFRW_TOOLS_CLI_REPORT_MEMORY_TABLES_H_
#define JFRW_TOOLS_CLI_REPORT_MEMORY_TABLES_H_

#include <cstddef>

#include "profile/profile.h"
#include "tools/cli/report/code_index.h"
#include "tools/cli/report/table.h"

namespace jfrw::cli::report {

// The `top` places that allocate most, on the heap or natively.
Rows AllocationSiteRows(const CodeIndex& index, bool is_native,
                        const profile::Profile::Weights& by_stack,
                        const Scale& scale, size_t top);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_MEMORY_TABLES_H_
