#ifndef JFRW_TOOLS_CLI_DIFF_BLAME_H_
#define JFRW_TOOLS_CLI_DIFF_BLAME_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "tools/cli/diff/samples.h"

namespace jfrw::cli::diff {

// Where a change is. These are indexes of Samples::frames.
struct Blame {
  bool operator==(const Blame&) const = default;

  uint32_t frame = 0;            // The deepest that explains most of it.
  std::optional<uint32_t> type;  // The class, if one explains most of it too.
  // The nearest caller in the application, or else in a library.
  std::optional<uint32_t> caller;
  std::optional<uint32_t> call;  // What `caller` called, unless it is `frame`.
  bool has_other_callers = false;  // `caller` explains only a part.
};

// `stacks` is not empty. `values` has an entry for each of Samples::stacks.
Blame BlameFor(const Samples& samples,
               const std::vector<BySide<double>>& values,
               const std::vector<uint32_t>& stacks);

}  // namespace jfrw::cli::diff

#endif  // JFRW_TOOLS_CLI_DIFF_BLAME_H_
