#ifndef JFRW_TOOLS_CLI_RECORD_COMMANDS_H_
#define JFRW_TOOLS_CLI_RECORD_COMMANDS_H_

#include "tools/cli/arguments.h"

namespace jfrw::cli {

extern const Command kRecord;
extern const Command kStart;
extern const Command kStop;
extern const Command kDump;
extern const Command kStatus;

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_COMMANDS_H_
