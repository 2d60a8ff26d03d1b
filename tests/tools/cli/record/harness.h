// What the tests of the recording commands share. Failures throw.
#ifndef JFRW_TESTS_TOOLS_CLI_RECORD_HARNESS_H_
#define JFRW_TESTS_TOOLS_CLI_RECORD_HARNESS_H_

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "tests/workloads/java.h"  // IWYU pragma: export

namespace jfrw::test {

using Words = std::vector<std::string>;
using Names = std::set<std::string>;

Words Join(Words first, const Words& second);
Words Jfrw(const Words& words);

// Runs the command, which must exit with `status`. Returns all that it printed.
std::string Expect(int status, const Words& words,
                   const ProcessOptions& options = {});

void Await(const std::function<bool()>& condition);
Names List(const std::string& folder);
// Whether a recorder has the file open.
bool IsLocked(const std::string& path);
// Whether we are root, and may make namespaces and become another user.
bool CanMakeContainers();

// The samples in a Console's "burn".
int64_t Burning(const Recording& recording);
int64_t Burning(const std::string& path);

// A JVM that runs the Console workload.
struct Console {
  explicit Console(int jdk, const Words& flags = {},
                   const ProcessOptions& options = {});
  // In a container; see container.sh for `setup`.
  Console(const TempDir& root, const std::string& setup);

  // Also shows that the JVM is well, and has printed no thread dump.
  void Burn(int millis = 200);

  std::string Inside(const std::string& path) const {
    return "/proc/" + pid + "/root" + path;
  }

  Process process;
  const std::string pid;
};

// A `jfrw record` whose recording has begun.
struct Recorder : Process {
  Recorder(const Console& jvm, const std::string& path,
           const Words& flags = {});

  // Returns its messages. It must exit with `status`.
  std::string Finish(int status = 0);
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_RECORD_HARNESS_H_
