#ifndef JFRW_TOOLS_CLI_PUSH_PROGRESS_H_
#define JFRW_TOOLS_CLI_PUSH_PROGRESS_H_

#include <cstdint>

namespace jfrw::cli {

// How much of some Samples has been sent. With the same samples it determines
// the next upload, so one that is sent again after a kill is the same.
struct Progress {
  static constexpr int kLanes = 8;

  uint64_t samples = 0;
  int64_t last_millis = 0;  // The time that the last upload gave as its start.
  uint32_t halvings = 0;    // Of an upload's size, since the server objected.
  // Uploads start at this millisecond modulo kLanes, which keeps runs that
  // overlap apart. Negative for any.
  int lane = -1;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_PROGRESS_H_
