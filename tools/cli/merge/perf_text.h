#ifndef JFRW_TOOLS_CLI_MERGE_PERF_TEXT_H_
#define JFRW_TOOLS_CLI_MERGE_PERF_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace jfrw::cli {

// How much of a thread's name the kernel keeps.
inline constexpr size_t kKernelNameBytes = 15;

struct PerfTask {
  std::string name;
  int64_t tid = 0;
};

struct PerfFrame {
  std::string library;
  std::string function;
  bool is_kernel = false;
};

// One sched:sched_switch, or one PERF_RECORD_SWITCH. Such a record is half of a
// switch: it has `from` or `to`, no stack, and the state 'R' or 'S'.
struct ContextSwitch {
  bool is_record = false;
  int64_t nanos = 0;
  PerfTask from;
  PerfTask to;
  char state = 0;                // Of `from`, as in ps(1).
  std::vector<PerfFrame> stack;  // Of `from`, leaf first.
  bool truncated = false;
};

// Streams the output of `perf script`, skipping other events. Stacks are read
// only for the threads that `wants_stack` accepts. DataLoss names a line that
// is malformed or overlong.
absl::Status ForEachSwitch(
    const std::string& path, absl::FunctionRef<bool(int64_t tid)> wants_stack,
    absl::FunctionRef<absl::Status(const ContextSwitch&)> use);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_PERF_TEXT_H_
