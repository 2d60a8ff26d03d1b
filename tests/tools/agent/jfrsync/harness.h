// What the tests of jfrsync share. Failures throw.
#ifndef JFRW_TESTS_TOOLS_AGENT_JFRSYNC_HARNESS_H_
#define JFRW_TESTS_TOOLS_AGENT_JFRSYNC_HARNESS_H_

#include <string>

#include "tests/tools/cli/record/harness.h"  // IWYU pragma: export

namespace jfrw::test {

// A JVM that runs Phases.java in a folder of its own.
struct Phases {
  // Without the agent if `options` is empty.
  Phases(int jdk, const std::string& options, const Words& flags = {},
         const Words& environment = {});

  // Returns when the JVM has obeyed.
  void Do(const std::string& command);

  // Ends stdin. The JVM must exit with `status`. Returns what else it printed.
  std::string Finish(int status = 0);

  // What the JVM has in its folder for temporary files.
  Words TemporaryFiles() const;

  const TempDir dir;
  const TempDir temporary;
  Process process;
};

// The texts of the "work" commands that a recording has, in order.
Words Marks(const Recording& recording);

// Whether it has both our samples and the JDK's events for a "work" command.
bool IsJoined(const Recording& recording);

// As JDK 25 reads the file, which may be compressed.
Recording Read(const std::string& path);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_AGENT_JFRSYNC_HARNESS_H_
