// The rows of the tables that only the wall-clock view has.
#ifndef JFRW_TOOLS_CLI_REPORT_WALL_TABLES_H_
#define JFRW_TOOLS_CLI_REPORT_WALL_TABLES_H_

#include <cstddef>

#include "profile/profile.h"
#include "profile/thread_pools.h"
#include "tools/cli/report/code_index.h"
#include "tools/cli/report/table.h"

namespace jfrw::cli::report {

// The time of each activity, and the largest pools of idle threads.
Rows ActivityRows(const profile::Profile& profile,
                  const profile::ThreadPools& pools,
                  const profile::Profile::View& wall, const Scale& scale);

// The `top` places at which the stacks in `waiting` wait longest.
Rows WaitSiteRows(const CodeIndex& index,
                  const profile::Profile::Weights& waiting, const Scale& scale,
                  size_t top);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_WALL_TABLES_H_
