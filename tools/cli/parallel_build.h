#ifndef JFRW_TOOLS_CLI_PARALLEL_BUILD_H_
#define JFRW_TOOLS_CLI_PARALLEL_BUILD_H_

#include "absl/status/statusor.h"
#include "profile/builder.h"
#include "profile/filter.h"
#include "tools/cli/input_files.h"

namespace jfrw::cli {

// From the start of the earliest chunk to the end of the latest. It reads only
// their headers.
absl::StatusOr<profile::Period> RecordedPeriod(const InputFiles& inputs);

// Gives `builder` the chunks in order. Several threads parse and index them,
// and pass over those that have nothing in `range`.
absl::Status BuildInParallel(const InputFiles& inputs, profile::Period range,
                             bool lines, profile::Builder& builder);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PARALLEL_BUILD_H_
