#ifndef JFRW_TOOLS_AGENT_JAVA_API_OTEL_EXTENSION_H_
#define JFRW_TOOLS_AGENT_JAVA_API_OTEL_EXTENSION_H_

#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::agent {

// Whether OpenTelemetry's agent is told, by a property or the environment, to
// load jfrw-otel*.jar or a folder that has one. For use at launch, when a
// recording starts before the extension can ask for `context`.
bool IsOtelExtensionNamed(const jvm::Vm& vm);

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_JAVA_API_OTEL_EXTENSION_H_
