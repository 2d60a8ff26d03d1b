#ifndef JFRW_TESTS_SUPPORT_READERS_H_
#define JFRW_TESTS_SUPPORT_READERS_H_

// Judges a recording with other people's parsers. Every function throws
// std::runtime_error, with the parser's own words, if one fails or hangs.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tests/support/process.h"    // IWYU pragma: export
#include "tests/support/recording.h"  // IWYU pragma: export

namespace jfrw::test {

// Grafana's parser gives only jdk.ExecutionSample, jdk.JavaMonitorEnter and
// jdk.ThreadPark: their start, stack, and duration in ticks.
enum class Reader { kJdk17, kJdk25, kJmc, kGrafana };

Recording ReadWith(Reader reader, const std::string& path);

// Reads each file in turn, all in one process.
std::vector<Recording> ReadAllWith(Reader reader,
                                   const std::vector<std::string>& paths);

// Runs async-profiler's converter with `flags`, such as "--lock". Maps each
// stack, as "root;...;leaf", to its count.
std::map<std::string, int64_t> ConvertToCollapsed(
    const std::string& path, const std::vector<std::string>& flags = {});

// Runs the `jfr` tool, which must exit with 0 and report no error.
ProcessResult RunJfr(int jdk, const std::vector<std::string>& args);

struct JmcRuleResult {
  std::string severity;  // "OK", "INFO", "WARNING", "NA" or "IGNORE".
  std::string summary;
};

// Mission Control's automated analysis, by rule id.
std::map<std::string, JmcRuleResult> JmcRules(const std::string& path);

// Returns JDK 25's reading of `path`, which must end in ".jfr", after checking
// that:
//  - `jfr print`, `print --json` and `summary` work on JDK 17 and 25, and
//    `view hot-methods` (if samples are declared) and `scrub` on 25;
//  - JDK 17, JDK 25, the scrubbed copy, JMC, the converter and Grafana's parser
//    agree on counts, times and stacks, and the first three on threads (see
//    agreement.h).
// Takes two JVMs. Printing dominates on large files: prefer ReadWith() above
// some 100,000 events. Under a sanitizer, only JDK 25's parser runs.
Recording ReadEverywhere(const std::string& path);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_READERS_H_
