#ifndef JFRW_TOOLS_CLI_RECORD_KEEP_LAST_H_
#define JFRW_TOOLS_CLI_RECORD_KEEP_LAST_H_

#include <chrono>
#include <string>

#include "absl/status/status.h"

namespace jfrw::cli {

// Replaces the dump at `path`, which starts at a chunk's start, with exactly
// its `last` time. After a failure it is as it was.
absl::Status KeepLast(const std::string& path, std::chrono::nanoseconds last);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_KEEP_LAST_H_
