#ifndef JFRW_TOOLS_CLI_FLAME_COMMAND_H_
#define JFRW_TOOLS_CLI_FLAME_COMMAND_H_

#include "tools/cli/arguments.h"

namespace jfrw::cli {

extern const Command kFlame;

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_COMMAND_H_
