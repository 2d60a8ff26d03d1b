#ifndef JFRW_TOOLS_CLI_PUSH_PYROSCOPE_CHUNK_H_
#define JFRW_TOOLS_CLI_PUSH_PYROSCOPE_CHUNK_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "profile/profile.h"
#include "tools/cli/push/protocol.h"

namespace jfrw::cli {

// A JFR chunk in which Grafana's parser finds the totals of some samples. It
// has one event type, only the fields that the parser reads, and nanoseconds
// for ticks. A recording as it is would be miscounted: see docs/fleet.md.
struct PyroscopeChunk {
  static bool Carries(const profile::Profile::View& view);

  // As for Protocol::Encode(). The view must be one that it carries.
  static absl::StatusOr<PyroscopeChunk> Of(const UploadSource& source,
                                           size_t size);

  std::string bytes;
  size_t samples = 0;
  size_t size = 0;  // Of those bytes or, if more, of the server's pprof.
  uint64_t sample_rate = 0;  // In hertz. 0 if the events have their weights.
  std::vector<std::string_view> span_names;  // By `spanName`, less one.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_PYROSCOPE_CHUNK_H_
