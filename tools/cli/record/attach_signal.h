// SIGQUIT makes HotSpot look for an attach request, and ends most other
// programs. These decide whether a process may be sent it.
#ifndef JFRW_TOOLS_CLI_RECORD_ATTACH_SIGNAL_H_
#define JFRW_TOOLS_CLI_RECORD_ATTACH_SIGNAL_H_

#include <chrono>

#include "absl/status/statusor.h"
#include "tools/cli/record/target.h"

namespace jfrw::cli {

// The thread to signal, if `target` is a running HotSpot that allows attaching
// and handles SIGQUIT itself. Unavailable if that may soon be so, given that
// the caller has already `waited`. Every error says why not.
absl::StatusOr<pid_t> FindThreadToSignal(const Target& target,
                                         std::chrono::nanoseconds waited);

absl::Status SendAttachSignal(const Target& target, pid_t thread);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_ATTACH_SIGNAL_H_
