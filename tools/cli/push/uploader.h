#ifndef JFRW_TOOLS_CLI_PUSH_UPLOADER_H_
#define JFRW_TOOLS_CLI_PUSH_UPLOADER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "tools/cli/push/credentials.h"
#include "tools/cli/push/http_client.h"
#include "tools/cli/push/protocol.h"
#include "tools/cli/push/shutdown.h"
#include "tools/cli/push/url.h"

namespace jfrw::cli {

// Gets the server's last word on an upload, through redirects, retries and the
// rate limit. No text that it returns or logs has a credential.
class Uploader {
 public:
  struct Options {
    Url url;  // With the protocol's path.
    // Whether to wait for as long as it takes, also for someone to put right
    // the credentials or the server.
    bool is_patient = false;
    std::function<void()> on_failure = [] {};  // Before each wait to try again.
  };

  struct Answer {
    enum class Kind : uint8_t { kAccepted, kTooLarge, kRefused };
    Kind kind;
    std::string reason;
  };

  // The references must outlive it.
  Uploader(Options options, const Protocol& protocol, HttpClient& http,
           Credentials& credentials, Shutdown& shutdown)
      : options_(std::move(options)),
        protocol_(protocol),
        http_(http),
        credentials_(credentials),
        shutdown_(shutdown) {}

  // Fails if it gives up on the server, or with Cancelled if the grace period
  // ends.
  absl::StatusOr<Answer> Send(const Upload& upload);

 private:
  absl::StatusOr<HttpResponse> Post(const Upload& upload);
  absl::StatusOr<Answer> Judge(const HttpResponse& response) const;
  std::string Shown(std::string_view foreign_text) const;
  absl::Duration Backoff(int failures, std::optional<absl::Duration> asked);

  const Options options_;
  const Protocol& protocol_;
  HttpClient& http_;
  Credentials& credentials_;
  Shutdown& shutdown_;
  absl::Duration next_start_;  // An Uptime().
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_UPLOADER_H_
