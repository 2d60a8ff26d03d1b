#ifndef JFRW_TOOLS_CLI_READ_PROFILE_H_
#define JFRW_TOOLS_CLI_READ_PROFILE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "profile/filter.h"
#include "profile/profile.h"
#include "profile/span_tracker.h"

namespace jfrw::cli {

struct ReadOptions {
  profile::Filter filter;
  profile::Detail detail = profile::Detail::kTotals;
  bool lines = false;  // Frames that differ in their line are distinct.
  profile::EventSink on_event;  // One thread at a time calls it.
};

// Reads recordings as one. Each of `inputs` is a file, plain or compressed, a
// repository's folder, or "-". It shows its progress on a terminal. The errors
// are those of ForEachChunk() and Filter::Resolve().
absl::StatusOr<profile::Profile> ReadProfile(
    const std::vector<std::string>& inputs, const ReadOptions& options);
absl::StatusOr<profile::Profile> ReadProfile(const std::string& path);

// For messages and titles: "a.jfr", "a.jfr and 2 more" or "stdin".
std::string NameOfInputs(const std::vector<std::string>& inputs);

// "12.50 ms" or "3.00 s".
std::string FormatNanos(uint64_t nanos);

// Whether the recording in a file or a repository's folder was never stopped.
absl::StatusOr<bool> WasCutShort(const std::string& path);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_READ_PROFILE_H_
