// What the tests of `jfrw merge --perf` share.
#ifndef JFRW_TESTS_TOOLS_CLI_MERGE_HARNESS_H_
#define JFRW_TESTS_TOOLS_CLI_MERGE_HARNESS_H_

#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace jfrw::test {

inline constexpr char kOffCpu[] = "jfrw.OffCpu";
inline constexpr int64_t kMilli = 1'000'000;
inline constexpr int64_t kOrigin = 5'000'000 * kMilli;
inline constexpr char kChain[] =
    "\tffffffff823e9cec schedule+0x5c ([kernel.kallsyms])\n"
    "\t 87ebf Pool::Wait(int (*)(), long)+0x9f (/a b/libpool.so (deleted))\n"
    "\t146f7c [unknown] ([unknown])\n\n";

struct Task {
  std::string name;
  int tid = 0;
};
inline const Task kIdle = {"swapper/0", 0};

// Times are in milliseconds after kOrigin. This form has microsecond stamps.
inline std::string Fields(int64_t at, const Task& from,
                          const std::string& state, const Task& to) {
  return absl::StrFormat(
      "%16s %5d [000] %d.%03d000: sched:sched_switch: prev_comm=%s prev_pid=%d "
      "prev_prio=120 prev_state=%s ==> next_comm=%s next_pid=%d "
      "next_prio=120\n",
      from.name, from.tid, 5000 + at / 1000, at % 1000, from.name, from.tid,
      state, to.name, to.tid);
}

// What `perf record --switch-events` gives. `what` is "IN", "OUT" or "OUT
// preempt".
inline std::string SwitchRecord(int64_t at, const Task& task,
                                const std::string& what, int micros = 0) {
  return absl::StrFormat(
      "%16s %5d [-01] %d.%03d%03d000: PERF_RECORD_SWITCH %-11s\n", task.name,
      task.tid, 5000 + at / 1000, at % 1000, micros, what);
}

struct Files {
  ProcessResult Merge(const std::string& recording, const std::string& text,
                      std::vector<std::string> command = {}) const {
    WriteFile(in, recording);
    WriteFile(perf, text);
    command.insert(command.begin(), {Runfile("tools/cli/jfrw"), "merge", in,
                                     "--perf", perf, "-o", out});
    ProcessResult result = Run(command);
    UNSCOPED_INFO(result.err);
    REQUIRE((ReadFile(in) == recording && ReadFile(perf) == text));
    return result;
  }

  TempDir dir;
  std::string in = dir.Path("in.jfr");
  std::string perf = dir.Path("sched.txt");
  std::string out = dir.Path("out.jfr");
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_MERGE_HARNESS_H_
