#ifndef JFRW_TOOLS_CLI_PS_JVMS_H_
#define JFRW_TOOLS_CLI_PS_JVMS_H_

#include <sys/types.h>

#include <string>
#include <vector>

namespace jfrw::cli {

// The text is another process's, and is not yet printable.
struct Jvm {
  pid_t pid = 0;
  uid_t uid = 0;
  // The start of the container's id, or "yes" if that is unknown. Empty if the
  // JVM is in none, or in ours.
  std::string container;
  bool is_recorded = false;  // By jfrw.
  // What it answers to, the usual name first. Empty if its program is unknown.
  std::vector<std::string> names;
  // These have their secrets masked.
  std::string program;  // The main class or jar, and its arguments.
  std::string command;  // The whole command line.
};

// The JVMs that /proc shows, by pid. It only reads: no process is signalled or
// attached to.
std::vector<Jvm> ListJvms();

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PS_JVMS_H_
