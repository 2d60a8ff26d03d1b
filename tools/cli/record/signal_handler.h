#ifndef JFRW_TOOLS_CLI_RECORD_SIGNAL_HANDLER_H_
#define JFRW_TOOLS_CLI_RECORD_SIGNAL_HANDLER_H_

#include <sys/types.h>

#include <cstdint>

#include "absl/status/statusor.h"

namespace jfrw::cli {

// The address of another process's handler for `signal`, which /proc does not
// show. `thread` must be idle in a futex wait without a timeout. It is traced,
// made to call sigaction, and sent back to its wait; no other thread stops.
// Unavailable if it was doing something else.
absl::StatusOr<uint64_t> ReadSignalHandler(pid_t thread, int signal);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_SIGNAL_HANDLER_H_
