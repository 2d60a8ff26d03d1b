#ifndef JFRW_TOOLS_CLI_PUSH_HTTP_CLIENT_H_
#define JFRW_TOOLS_CLI_PUSH_HTTP_CLIENT_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace jfrw::cli {

// Its text is the server's, and may repeat credentials.
struct HttpResponse {
  int status = 0;
  std::string content_type;
  std::string body;      // Its first 64 KiB.
  std::string location;  // Of a redirect, made absolute.
  std::optional<absl::Duration> retry_after;
};

// Posts through the machine's libcurl, which only this class loads. That knows
// the machine's certificates and the proxy variables. It verifies TLS, speaks
// only HTTP and HTTPS, and follows no redirect. One thread.
class HttpClient {
 public:
  struct Options {
    std::string ca_file;  // If set, only its certificates are trusted.
    // For connecting, and for any time in which nothing is transferred.
    absl::Duration timeout;
    // Asked about once a second. True ends the request.
    std::function<bool()> is_cancelled;
  };

  static absl::StatusOr<std::unique_ptr<HttpClient>> Create(Options options);
  virtual ~HttpClient() = default;

  // Fails with Unavailable if trying again may help, and otherwise with
  // FailedPrecondition or Cancelled. A message may quote a proxy's URL.
  virtual absl::StatusOr<HttpResponse> Post(
      const std::string& url, const std::vector<std::string>& headers,
      std::string_view body) = 0;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_HTTP_CLIENT_H_
