#include "tools/cli/push/url.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace jfrw::cli {
namespace {

absl::Status Bad(std::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat("the URL ", problem));
}

// Removes and returns what follows the first `mark`.
std::string_view TakeAfter(std::string_view& text, char mark) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = text.substr(at + 1);
  text = text.substr(0, at);
  return rest;
}

bool IsHost(std::string_view host) {
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']');
  if (is_ipv6) host = host.substr(1, host.size() - 2);
  return !host.empty() && std::ranges::all_of(host, [&](char c) {
    return is_ipv6 ? absl::ascii_isxdigit(c) || c == ':' || c == '.'
                   : absl::ascii_isalnum(c) || absl::StrContains("._-", c);
  });
}

}  // namespace

absl::StatusOr<Url> Url::Parse(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const bool is_secure = absl::StartsWithIgnoreCase(text, "https://");
  if (!is_secure && !absl::StartsWithIgnoreCase(text, "http://"))
    return Bad("must start with http:// or https://");
  if (!std::ranges::all_of(text, absl::ascii_isgraph))
    return Bad("has a space or another character that must be written as %XX");
  text.remove_prefix(text.find("//") + 2);

  std::string_view host = text.substr(0, text.find_first_of("/?#"));
  text.remove_prefix(host.size());
  // Otherwise the start of a password would be taken for the host.
  if (absl::StrContains(text, '@'))
    return Bad("has an @ after a /, ? or #; write those as %XX in a password");
  Url url;
  TakeAfter(text, '#');
  url.query = TakeAfter(text, '?');
  url.path = text;
  if (const size_t at = host.rfind('@'); at != std::string_view::npos) {
    std::string_view user = host.substr(0, at);
    url.password = PercentDecoded(TakeAfter(user, ':'));
    url.user = PercentDecoded(user);
    host.remove_prefix(at + 1);
  }
  const uint32_t default_port = is_secure ? 443 : 80;
  uint32_t port = default_port;
  if (const size_t colon = host.rfind(':');
      colon != std::string_view::npos && !host.ends_with(']')) {
    if (!absl::SimpleAtoi(host.substr(colon + 1), &port) || port == 0 ||
        port > UINT16_MAX)
      return Bad("has a port that is not a number from 1 to 65535");
    host = host.substr(0, colon);
  }
  if (!IsHost(host)) return Bad("has no valid host name");
  url.origin = absl::StrCat(is_secure ? "https://" : "http://",
                            absl::AsciiStrToLower(host));
  if (port != default_port) absl::StrAppend(&url.origin, ":", port);
  return url;
}

std::string PercentEncoded(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || absl::StrContains("._-", c)) {
      out += c;
    } else {
      absl::StrAppendFormat(&out, "%%%02X", static_cast<uint8_t>(c));
    }
  }
  return out;
}

std::string PercentDecoded(std::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() &&
        absl::ascii_isxdigit(text[i + 1]) &&
        absl::ascii_isxdigit(text[i + 2])) {
      out += absl::HexStringToBytes(text.substr(i + 1, 2));
      i += 2;
    } else {
      out += text[i];
    }
  }
  return out;
}

}  // namespace jfrw::cli
