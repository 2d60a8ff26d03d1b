#ifndef JFRW_TOOLS_CLI_PUSH_PROTOCOL_H_
#define JFRW_TOOLS_CLI_PUSH_PROTOCOL_H_

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/cli/push/http_client.h"
#include "tools/cli/push/samples.h"

namespace jfrw::cli {

// What the samples are of. All text is valid UTF-8.
struct Service {
  std::string name;
  std::map<std::string, std::string> labels;
};

// One request. It has one view, so a server takes all of it or none.
struct Upload {
  size_t samples = 0;
  size_t size = 0;  // As a server's limits count it, which is decompressed.
  std::string query;
  std::vector<std::string> headers;
  std::string body;
};

// The rest of a batch.
struct UploadSource {
  const profile::Profile& profile;
  const Samples::Batch& batch;
  size_t first;          // An index of its samples.
  profile::Period time;  // To give the upload.
};

// What differs between the kinds of server.
class Protocol {
 public:
  // Pyroscope's default is 16,000 in a profile.
  static constexpr size_t kMaxSamples = 8000;

  virtual ~Protocol() = default;

  virtual std::string_view path() const = 0;
  virtual Samples::Layout layout() const = 0;
  virtual bool Carries(const profile::Profile::View& view) const = 0;

  // Takes at least one sample, and as many as make about `size` bytes.
  virtual absl::StatusOr<Upload> Encode(const UploadSource& source,
                                        size_t size) = 0;

  virtual bool Retries(int status) const = 0;
  // The server's words, for a response that is not a success.
  virtual std::string ErrorIn(const HttpResponse& response) const = 0;
  // The same for a success that says that some of the upload was rejected.
  virtual std::optional<std::string> RejectionIn(
      const HttpResponse& response) const = 0;
};

// These fail with InvalidArgument if the protocol cannot express `service`.
absl::StatusOr<std::unique_ptr<Protocol>> PyroscopeProtocol(
    const Service& service);
absl::StatusOr<std::unique_ptr<Protocol>> OtlpProtocol(const Service& service);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_PROTOCOL_H_
