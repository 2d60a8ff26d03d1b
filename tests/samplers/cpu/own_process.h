// For tests that change the state of a whole process.
#ifndef JFRW_TESTS_SAMPLERS_CPU_OWN_PROCESS_H_
#define JFRW_TESTS_SAMPLERS_CPU_OWN_PROCESS_H_

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/interfaces/catch_interfaces_capture.hpp"
#include "tests/support/process.h"

namespace jfrw::test {

// Runs the current test case, whose name has no comma, in a new process and
// returns true. In that process it returns false.
inline bool RanInOwnProcess() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
  if (std::getenv("JFRW_TEST_CHILD") != nullptr) return false;
  const std::string name = Catch::getResultCapture().getCurrentTestName();
  const ProcessResult result =
      Run({"/proc/self/exe", name},
          {.env = {"JFRW_TEST_CHILD=1", "XML_OUTPUT_FILE=/dev/stdout"}});
  INFO(Describe(name, result));
  CHECK(result.exit_code == 0);
  return true;
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SAMPLERS_CPU_OWN_PROCESS_H_
