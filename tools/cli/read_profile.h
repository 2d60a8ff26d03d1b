#ifndef JFRW_TOOLS_CLI_READ_PROFILE_H_
#define JFRW_TOOLS_CLI_READ_PROFILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "profile/profile.h"

namespace jfrw::cli {

// Reads a plain or compressed recording, holding one chunk at a time. The
// errors are those of ForEachChunk().
absl::StatusOr<profile::Profile> ReadProfile(const std::string& path);

// Whether the recording in a file or a repository's folder was never stopped.
absl::StatusOr<bool> WasCutShort(const std::string& path);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_READ_PROFILE_H_
