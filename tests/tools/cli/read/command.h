#ifndef JFRW_TESTS_TOOLS_CLI_READ_COMMAND_H_
#define JFRW_TESTS_TOOLS_CLI_READ_COMMAND_H_

#include <string>
#include <vector>

#include "tests/support/files.h"    // IWYU pragma: export
#include "tests/support/process.h"  // IWYU pragma: export

namespace jfrw::test {

// Runs the command.
inline ProcessResult Jfrw(std::vector<std::string> words) {
  words.insert(words.begin(), Runfile("tools/cli/jfrw"));
  return Run(words);
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_READ_COMMAND_H_
