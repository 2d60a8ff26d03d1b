#ifndef JFRW_TOOLS_CLI_PS_COMMAND_H_
#define JFRW_TOOLS_CLI_PS_COMMAND_H_

#include <sys/types.h>

#include <string>

#include "absl/status/statusor.h"
#include "tools/cli/arguments.h"

namespace jfrw::cli {

extern const Command kPs;

// The pid of the one JVM that `jfrw ps NAME` lists. If there is none or more
// than one, it lists the candidates on stderr and fails with InvalidArgument.
absl::StatusOr<pid_t> FindJvmNamed(const std::string& name);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PS_COMMAND_H_
