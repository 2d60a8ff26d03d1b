#ifndef JFRW_TOOLS_AGENT_JFRSYNC_WATCHDOG_H_
#define JFRW_TOOLS_AGENT_JFRSYNC_WATCHDOG_H_

#include <chrono>
#include <functional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace jfrw::agent {

// Says that the work goes on. It fails once the caller has given up.
using Progress = absl::FunctionRef<absl::Status()>;

// Runs `work` on a new thread, and leaves it behind if it reports no progress
// for `timeout`, as on a hung network file system. So `work` must own all that
// it uses.
absl::Status RunUnlessStalled(std::chrono::milliseconds timeout,
                              std::function<absl::Status(Progress)> work);

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_JFRSYNC_WATCHDOG_H_
