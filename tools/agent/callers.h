// Serves the jfrw command; tools/control/channel.h has the protocol.
#ifndef JFRW_TOOLS_AGENT_CALLERS_H_
#define JFRW_TOOLS_AGENT_CALLERS_H_

#include "absl/status/status.h"
#include "base/descriptor.h"
#include "tools/agent/agent.h"

namespace jfrw::tools {

// Carries out the request of the command at the other end of `socket`. Only a
// failure to get the request is returned: the command gets the others. If it
// `follows`, a recording that it begins ends when it goes.
absl::Status ServeCaller(Agent& agent, internal::Descriptor socket,
                         bool follows);

// `log`, and also whichever command is being served when a message comes.
LogFunction AlsoToCaller(LogFunction log);

}  // namespace jfrw::tools

#endif  // JFRW_TOOLS_AGENT_CALLERS_H_
