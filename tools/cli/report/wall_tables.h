// The rows of the tables that only the wall-clock view has.
#ifndef JFRW_TOOLS_CLI_REPORT_WALL_TABLES_H_
#define JFRW_TOOLS_CLI_REPORT_WALL_TABLES_H_

#include <cstddef>

#include "profile/profile.h"
#include "tools/cli/report/tables.h"

namespace jfrw::cli {

// The time of each activity, and the largest pools of idle threads.
void ActivityRows(const profile::Profile& profile,
                  const profile::Profile::View& wall, const Scale& scale,
                  Tables& out);

// The `top` places at which the stacks in `waiting` wait longest.
void WaitSiteRows(const profile::Profile& profile,
                  const profile::Profile::Weights& waiting, const Scale& scale,
                  size_t top, Tables& out);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_REPORT_WALL_TABLES_H_
