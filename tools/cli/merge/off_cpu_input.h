#ifndef JFRW_TOOLS_CLI_MERGE_OFF_CPU_INPUT_H_
#define JFRW_TOOLS_CLI_MERGE_OFF_CPU_INPUT_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "profile/rewrite/input.h"
#include "tools/cli/merge/thread_matcher.h"

namespace jfrw::cli {

// perf's text as a recording of jfrw.OffCpu events, to merge with the recording
// whose threads they are.
struct OffCpuInput {
  // Matches the threads, and says which it could not. `known_tids` may be
  // empty.
  static absl::StatusOr<OffCpuInput> Of(const rewrite::Input& recording,
                                        const std::string& perf,
                                        const TidMap& known_tids);

  // Reading it fails if the recording's samples contradict the text throughout.
  rewrite::Input input;
  size_t matched_threads = 0;
  size_t all_threads = 0;
  std::vector<std::string> notes;  // For the user, after a success.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_OFF_CPU_INPUT_H_
