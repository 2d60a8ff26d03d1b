// The rows that rank threads, their pools and processes.
#ifndef JFRW_TOOLS_CLI_REPORT_THREAD_TABLES_H_
#define JFRW_TOOLS_CLI_REPORT_THREAD_TABLES_H_

#include <cstddef>

#include "profile/profile.h"
#include "profile/thread_pools.h"
#include "tools/cli/report/table.h"

namespace jfrw::cli::report {

// One row for each of the `top` heaviest threads.
Rows ThreadRows(const profile::Profile& profile,
                const profile::Profile::Weights& by_thread, const Scale& scale,
                size_t top);

// One row for each pool, with up to `details` of its threads under it. A pool
// of which only one thread has weight is shown as that thread.
Rows PoolRows(const profile::Profile& profile,
              const profile::ThreadPools& pools,
              const profile::Profile::Weights& by_thread, const Scale& scale,
              size_t top, size_t details);

// By an index of Profile::processes.
Rows ProcessRows(const profile::Profile& profile,
                 const profile::Profile::Weights& by_process,
                 const Scale& scale, size_t top);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_THREAD_TABLES_H_
