// Recordings as OTLP requests that keep within a server's limits.
#ifndef JFRW_TOOLS_CLI_EXPORT_OTLP_REQUESTS_H_
#define JFRW_TOOLS_CLI_EXPORT_OTLP_REQUESTS_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace jfrw::cli {

struct OtlpOptions {
  // Attributes, service.name among them. Of equal keys, the last counts. Bytes
  // that are not UTF-8 become U+FFFD.
  std::vector<std::pair<std::string, std::string>> resource;
  // Before compression. Only a request of one sample can be larger.
  size_t max_request_bytes = size_t{4} << 20;
  size_t max_profile_samples = 16'000;
};

// Is lent one serialized ExportProfilesServiceRequest. An error ends the work.
using OtlpRequestSink = absl::FunctionRef<absl::Status(std::string_view)>;

// Gives `send` every view of `inputs`, which are as for ReadProfile(). Each
// request stands alone, and together they have each view's total.
// Without samples there are none.
absl::Status InputsToOtlp(const std::vector<std::string>& inputs,
                          const OtlpOptions& options, OtlpRequestSink send);

// The same for one chunk's plain bytes, on the calling thread. It leaves out
// the view `nativeleak`, since a later chunk may free a block. A damaged chunk
// gives DataLoss before anything is sent. The same chunk gives the same
// requests.
absl::Status ChunkToOtlp(std::string_view chunk, const OtlpOptions& options,
                         OtlpRequestSink send);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_OTLP_REQUESTS_H_
