#ifndef JFRW_TOOLS_CLI_RECORD_LAUNCH_SOCKET_H_
#define JFRW_TOOLS_CLI_RECORD_LAUNCH_SOCKET_H_

#include <string>

#include "absl/status/status.h"
#include "base/descriptor.h"

namespace jfrw::cli {

// Opens output files for the JVMs of a command that has given up root's rights.
// Knowing the socket's name grants access; only our descendants' environment
// has it.
class LaunchSocket {
 public:
  // `options` are the agent's, but for the file, which `pattern` names.
  LaunchSocket(std::string options, std::string pattern);
  LaunchSocket(const LaunchSocket&) = delete;
  LaunchSocket& operator=(const LaunchSocket&) = delete;
  ~LaunchSocket();

  // Listens beside the unpacked `agent`, and says so in our environment.
  absl::Status Listen(const std::string& agent);

  // Readable when a JVM waits. -1 unless listening.
  int descriptor() const { return listener_.get(); }

  // Answers a JVM, if one waits.
  void Serve();

  // Leaves a process that serves for another minute, for daemons that are still
  // to start their JVM.
  void ServeInBackground();

 private:
  const std::string options_;
  const std::string pattern_;
  std::string path_;
  internal::Descriptor listener_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_LAUNCH_SOCKET_H_
