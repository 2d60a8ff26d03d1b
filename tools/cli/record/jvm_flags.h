// The flags of another process's JVM, as far as they show from outside.
#ifndef JFRW_TOOLS_CLI_RECORD_JVM_FLAGS_H_
#define JFRW_TOOLS_CLI_RECORD_JVM_FLAGS_H_

#include "tools/cli/record/target.h"

namespace jfrw::cli {

// Whether it has -XX:+DisableAttachMechanism. The JVM must be running.
bool HasAttachDisabled(const Target& target);

// Whether it has -Xrs, and so leaves SIGQUIT to others.
bool HasReducedSignalUsage(const Target& target);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_JVM_FLAGS_H_
