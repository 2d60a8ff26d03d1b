#ifndef JFRW_TOOLS_CLI_RECORD_LAUNCH_H_
#define JFRW_TOOLS_CLI_RECORD_LAUNCH_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/cli/record/flags.h"

namespace jfrw::cli {

// Runs `command` under the agent if it is one of the JDK's launchers or
// `every_jvm` is set, and else under the preloaded library. Returns its exit
// status as a shell would.
absl::StatusOr<int> RecordCommand(std::vector<std::string> command,
                                  const RecordFlags& flags, bool every_jvm);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_LAUNCH_H_
