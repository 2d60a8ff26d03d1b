#ifndef JFRW_TOOLS_CLI_PUSH_PROGRESS_H_
#define JFRW_TOOLS_CLI_PUSH_PROGRESS_H_

#include <cstdint>

namespace jfrw::cli {

// How much of some Samples has been sent. It holds for any size of upload.
struct Progress {
  uint64_t samples = 0;
  int64_t last_millis = 0;  // The time that the last upload gave as its start.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_PROGRESS_H_
