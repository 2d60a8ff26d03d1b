#ifndef JFRW_TOOLS_CLI_RECORD_ATTACH_H_
#define JFRW_TOOLS_CLI_RECORD_ATTACH_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/descriptor.h"
#include "tools/cli/record/target.h"

namespace jfrw::cli {

// Finds the JVM, and keeps other jfrw commands from attaching to it while the
// result lives: a second SIGQUIT would make it print a thread dump.
absl::StatusOr<Target> FindAndLockTarget(pid_t pid);

// Loads our agent into `target` by HotSpot's attach protocol, and returns a
// socket to it (tools/control/channel.h) once `exchange` has used that. Leaves
// no file of ours there. With `follow`, a recording that this begins ends when
// that socket is closed.
absl::StatusOr<internal::Descriptor> ConnectToAgent(
    const Target& target, bool follow,
    absl::FunctionRef<absl::Status(int socket)> exchange);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_ATTACH_H_
