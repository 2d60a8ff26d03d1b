// Serves the jfrw command; tools/control/channel.h has the protocol.
#ifndef JFRW_TOOLS_AGENT_CALLERS_H_
#define JFRW_TOOLS_AGENT_CALLERS_H_

#include <string>

#include "absl/status/status.h"
#include "tools/agent/agent.h"

namespace jfrw::tools {

// Carries out the request of the command that listens on `socket_path`. Only a
// failure to reach it is returned: it gets the others.
absl::Status ServeCaller(Agent& agent, const std::string& socket_path);

// `log`, and also whichever command is being served when a message comes.
LogFunction AlsoToCaller(LogFunction log);

}  // namespace jfrw::tools

#endif  // JFRW_TOOLS_AGENT_CALLERS_H_
