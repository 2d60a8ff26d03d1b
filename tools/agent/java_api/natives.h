// The native methods of java/jfrw/internal/Agent.java, which has their
// contracts.
#ifndef JFRW_TOOLS_AGENT_JAVA_API_NATIVES_H_
#define JFRW_TOOLS_AGENT_JAVA_API_NATIVES_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::agent {

// Any platform thread of the program may call these. They may throw.
struct JavaCommands {
  absl::StatusOr<std::string> (*execute)(std::string_view options);
  void (*default_to_context)();
};

// Connects every copy of that class, now and whenever another is loaded. It
// calls Java, and may call `commands`. On an attached thread of a live JVM.
// Repeats do nothing.
void ConnectJars(const jvm::Vm& vm, JNIEnv* jni, JavaCommands commands);

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_JAVA_API_NATIVES_H_
