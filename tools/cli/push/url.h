#ifndef JFRW_TOOLS_CLI_PUSH_URL_H_
#define JFRW_TOOLS_CLI_PUSH_URL_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace jfrw::cli {

// An http or https URL. Requests are made from these parts, so the HTTP library
// cannot find another host in a URL than the one that we compared.
struct Url {
  // Fails with InvalidArgument. The message never quotes `text`.
  static absl::StatusOr<Url> Parse(std::string_view text);

  bool is_secure() const { return origin.starts_with("https:"); }

  std::string origin;  // "https://host:4040", without a default port.
  std::string path;    // Empty, or from its slash on.
  std::string query;   // Without the question mark.
  std::string user;    // These two are decoded.
  std::string password;
};

std::string PercentEncoded(std::string_view text);
std::string PercentDecoded(std::string_view text);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_URL_H_
