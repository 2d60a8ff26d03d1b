#ifndef JFRW_TOOLS_CLI_READ_PROFILE_H_
#define JFRW_TOOLS_CLI_READ_PROFILE_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "profile/filter.h"
#include "profile/profile.h"

namespace jfrw::cli {

// Reads a plain or compressed recording, holding one chunk at a time. The
// errors are those of ForEachChunk().
absl::StatusOr<profile::Profile> ReadProfile(
    const std::string& path, const profile::Filter& filter = {});

// "12.50 ms" or "3.00 s".
std::string FormatNanos(uint64_t nanos);

// Whether the recording in a file or a repository's folder was never stopped.
absl::StatusOr<bool> WasCutShort(const std::string& path);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_READ_PROFILE_H_
