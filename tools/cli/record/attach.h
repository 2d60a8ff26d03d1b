#ifndef JFRW_TOOLS_CLI_RECORD_ATTACH_H_
#define JFRW_TOOLS_CLI_RECORD_ATTACH_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/descriptor.h"
#include "tools/cli/record/target.h"

namespace jfrw::cli {

// Loads our agent into `target` by HotSpot's attach protocol, and returns a
// socket to it (tools/control/channel.h) once `converse` has used that. Leaves
// no file of ours there.
absl::StatusOr<internal::Descriptor> ReachAgent(
    const Target& target, absl::FunctionRef<absl::Status(int socket)> converse);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_ATTACH_H_
