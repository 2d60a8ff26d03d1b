#ifndef JFRW_TOOLS_CLI_PUSH_COMMAND_H_
#define JFRW_TOOLS_CLI_PUSH_COMMAND_H_

#include "tools/cli/arguments.h"

namespace jfrw::cli {

extern const Command kPush;

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_COMMAND_H_
