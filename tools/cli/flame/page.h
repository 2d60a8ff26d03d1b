#ifndef JFRW_TOOLS_CLI_FLAME_PAGE_H_
#define JFRW_TOOLS_CLI_FLAME_PAGE_H_

#include <span>

#include "absl/status/status.h"
#include "profile/profile.h"
#include "tools/cli/flame/drawing.h"
#include "tools/cli/flame/labels.h"
#include "tools/cli/web/page_writer.h"

namespace jfrw::cli {

// Streams the HTML page, which opens on the first of `subjects`, and says what
// --minwidth hid. `profile` has Detail::kStacks. page/data.js describes the
// data, and reads it.
absl::Status WritePage(const profile::Profile& profile, const Labels& labels,
                       std::span<const Subject> subjects,
                       const DrawOptions& options, PageWriter::Write write);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_PAGE_H_
