#ifndef JFRW_TOOLS_CLI_PUSH_COMPANION_EXEC_H_
#define JFRW_TOOLS_CLI_PUSH_COMPANION_EXEC_H_

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace jfrw::cli {

// A static command cannot load libcurl. So it carries a dynamically linked
// program that does only `push`, and here replaces itself with that, or fails.
// Any other command does nothing. `words` begins with the command's name.
absl::Status ExecPushIfStatic(const std::vector<std::string>& words);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_COMPANION_EXEC_H_
