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
// recording that it starts ends when it disconnects.
absl::StatusOr<int> ServeCaller(Agent& agent, const std::string& socket_path,
                                bool follows);

// Returns a function that writes to `log`, and to the command that is being
// served at that time.
LogFunction AlsoToCaller(LogFunction log);

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_CALLERS_H_
