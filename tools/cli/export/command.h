#ifndef JFRW_TOOLS_CLI_EXPORT_COMMAND_H_
#define JFRW_TOOLS_CLI_EXPORT_COMMAND_H_

#include "tools/cli/arguments.h"

namespace jfrw::cli {

extern const Command kExportCommand;

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_COMMAND_H_
