#ifndef JFRW_TOOLS_CLI_PUSH_GZIP_H_
#define JFRW_TOOLS_CLI_PUSH_GZIP_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace jfrw::cli {

// At the fastest level, since this is much of a sidecar's CPU.
absl::StatusOr<std::string> Gzip(std::string_view bytes);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_GZIP_H_
