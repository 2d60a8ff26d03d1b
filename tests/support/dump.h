#ifndef JFRW_TESTS_SUPPORT_DUMP_H_
#define JFRW_TESTS_SUPPORT_DUMP_H_

#include <string_view>
#include <vector>

#include "tests/support/recording.h"

namespace jfrw::test {

// Decodes the output of tests/readers/Dump.java, one recording for each job.
// Throws if it is malformed.
std::vector<Recording> ParseDump(std::string_view bytes);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_DUMP_H_
