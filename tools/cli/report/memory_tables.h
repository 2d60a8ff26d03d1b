#ifndef JFRW_TOOLS_CLI_REPORT_MEMORY_TABLES_H_
#define JFRW_TOOLS_CLI_REPORT_MEMORY_TABLES_H_

#include <cstddef>

#include "profile/profile.h"
#include "tools/cli/report/tables.h"

namespace jfrw::cli {

// These are for the views that weigh bytes.
Scale MemoryScale(const profile::Profile& profile,
                  const profile::Profile::View& view);

// Its total, the events that it counts, and its notes.
void MemorySummary(const profile::Profile::View& view, const Scale& scale,
                   Tables& out);

// The `top` heaviest sites. `rows` says whether they are native.
void AllocationSiteRows(const profile::Profile& profile,
                        profile::Breakdown rows,
                        const profile::Profile::Weights& by_stack,
                        const Scale& scale, size_t top, Tables& out);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_REPORT_MEMORY_TABLES_H_
