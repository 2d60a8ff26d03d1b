#ifndef JFRW_TOOLS_CLI_FLAME_COMMAND_H_
#define JFRW_TOOLS_CLI_FLAME_COMMAND_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "tools/cli/arguments.h"

namespace jfrw::cli {

extern const Command kFlame;

// Whether the extension asks for a page, a picture or collapsed stacks.
bool NamesFlameOutput(std::string_view path);

// Fails if the command would refuse `path`, for its name or for what is there.
absl::Status CheckFlameOutput(const std::string& path);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_COMMAND_H_
