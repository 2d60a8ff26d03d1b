#ifndef JFRW_TOOLS_AGENT_JFRSYNC_JVM_JFR_SYNC_H_
#define JFRW_TOOLS_AGENT_JFRSYNC_JVM_JFR_SYNC_H_

#include <memory>

#include "absl/status/statusor.h"
#include "samplers/jvm/jvmti/vm.h"
#include "session/jfr_sync.h"
#include "session/session.h"

namespace jfrw::agent {

// Starts the JDK's recording that `command` asks for, on an attached thread of
// a live JVM. It leaves the output untouched. The result is for attached
// threads too.
absl::StatusOr<std::unique_ptr<session::JfrSync>> StartJfrSync(
    const jvm::Vm& vm, const session::Command& command);

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_JFRSYNC_JVM_JFR_SYNC_H_
