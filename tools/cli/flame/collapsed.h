#ifndef JFRW_TOOLS_CLI_FLAME_COLLAPSED_H_
#define JFRW_TOOLS_CLI_FLAME_COLLAPSED_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "profile/profile.h"
#include "tools/cli/flame/drawing.h"
#include "tools/cli/flame/labels.h"

namespace jfrw::cli {

// Streams a line "root;...;leaf WEIGHT" for each distinct stack, in order.
// Refuses to write more than a limit, for the file `source`.
absl::Status WriteCollapsed(
    const profile::Profile& profile, const Labels& labels,
    const profile::Profile::View& view, Shape shape, std::string_view source,
    absl::FunctionRef<absl::Status(std::string_view)> write);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_COLLAPSED_H_
