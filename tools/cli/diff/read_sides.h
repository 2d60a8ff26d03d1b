#ifndef JFRW_TOOLS_CLI_DIFF_READ_SIDES_H_
#define JFRW_TOOLS_CLI_DIFF_READ_SIDES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "profile/filter.h"
#include "tools/cli/diff/samples.h"

namespace jfrw::cli::diff {

// Reads each input as one run, with the view of this name, or else the first
// that all runs have. A run may have nothing in it only if that can be a
// finding: the filter left nothing, or the view is of waits or of held memory.
absl::StatusOr<std::vector<Recording>> ReadSides(
    const BySide<std::vector<std::string>>& inputs,
    const profile::Filter& filter, const std::optional<std::string>& view);

}  // namespace jfrw::cli::diff

#endif  // JFRW_TOOLS_CLI_DIFF_READ_SIDES_H_
