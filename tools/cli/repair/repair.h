#ifndef JFRW_TOOLS_CLI_REPAIR_REPAIR_H_
#define JFRW_TOOLS_CLI_REPAIR_REPAIR_H_

#include "tools/cli/arguments.h"

namespace jfrw::cli {

extern const Command kRepair;

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_REPAIR_REPAIR_H_
