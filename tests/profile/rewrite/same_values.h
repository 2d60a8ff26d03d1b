#ifndef JFRW_TESTS_PROFILE_REWRITE_SAME_VALUES_H_
#define JFRW_TESTS_PROFILE_REWRITE_SAME_VALUES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/files.h"
#include "tests/support/jdks.h"
#include "tests/support/process.h"

namespace jfrw::test {

// Throws unless the parser of JDK `jdk` finds the events of `inputs` in
// `output`, in order and with every value, however deep. Returns how many there
// are.
inline int64_t RequireSameValues(const std::string& output,
                                 const std::vector<std::string>& inputs,
                                 int64_t tolerance_nanos = 2, int jdk = 25) {
  std::vector<std::string> command = {
      JdkTool(jdk, "java"),
      "-XX:TieredStopAtLevel=1",
      "-XX:+UseSerialGC",
      "-cp",
      Runfile("tests/profile/rewrite/same_values_jar.jar"),
      "SameValues",
      absl::StrCat(tolerance_nanos),
      output};
  command.insert(command.end(), inputs.begin(), inputs.end());
  const std::string line = RunOrThrow(command).out;
  return std::stoll(line.substr(line.find('=') + 1));
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_PROFILE_REWRITE_SAME_VALUES_H_
