#ifndef JFRW_TOOLS_CLI_PUSH_SENDER_H_
#define JFRW_TOOLS_CLI_PUSH_SENDER_H_

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "tools/cli/push/progress.h"
#include "tools/cli/push/protocol.h"
#include "tools/cli/push/samples.h"
#include "tools/cli/push/uploader.h"

namespace jfrw::cli {

// Divides samples into uploads that the server takes, and reports those that it
// refuses for good.
class Sender {
 public:
  // Samples are counted as `jfrw report` counts them.
  struct Totals {
    uint64_t uploads = 0;
    uint64_t sent = 0;
    uint64_t refused = 0;
  };

  Sender(Protocol& protocol, Uploader& uploader)
      : protocol_(protocol), uploader_(uploader) {}

  Samples::Layout layout() const { return protocol_.layout(); }
  const Totals& totals() const { return totals_; }

  // Goes on from `progress`, and calls `on_progress` each time it advances
  // that. The errors are those of Uploader::Send().
  absl::Status Send(const Samples& samples, Progress& progress,
                    absl::FunctionRef<void()> on_progress);

 private:
  // Makes one upload of `batch` from its sample `first`, and advances
  // `progress`.
  absl::Status SendSome(const profile::Profile& profile,
                        const Samples::Batch& batch, size_t first,
                        Progress& progress);

  Protocol& protocol_;
  Uploader& uploader_;
  Totals totals_;
  std::set<std::string> views_left_out_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_SENDER_H_
