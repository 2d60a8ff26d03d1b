// Serves the jfrw command; tools/control/channel.h has the protocol.
#ifndef JFRW_TOOLS_AGENT_CALLERS_H_
#define JFRW_TOOLS_AGENT_CALLERS_H_

#include <string>

#include "absl/status/statusor.h"
#include "tools/agent/agent.h"

namespace jfrw::agent {

// Carries out the request of the command that listens at `socket_path`. Returns
// errno if it cannot connect, and otherwise 0. Only a failure to get the
// request is an error: the command gets the others. If it `follows`, a
// recording that it begins ends when it goes.
absl::StatusOr<int> ServeCaller(Agent& agent, const std::string& socket_path,
                                bool follows);

// `log`, and also whichever command is being served when a message comes.
LogFunction AlsoToCaller(LogFunction log);

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_CALLERS_H_
