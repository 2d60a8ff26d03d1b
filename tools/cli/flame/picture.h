#ifndef JFRW_TOOLS_CLI_FLAME_PICTURE_H_
#define JFRW_TOOLS_CLI_FLAME_PICTURE_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "profile/profile.h"
#include "tools/cli/flame/drawing.h"
#include "tools/cli/flame/labels.h"

namespace jfrw::cli {

// Streams a flame graph as SVG, without a script. Says what --minwidth hid.
absl::Status WritePicture(
    const profile::Profile& profile, const Labels& labels,
    const Subject& subject, const DrawOptions& options,
    absl::FunctionRef<absl::Status(std::string_view)> write);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_PICTURE_H_
