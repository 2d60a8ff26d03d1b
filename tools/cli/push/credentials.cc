#include "tools/cli/push/credentials.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

constexpr size_t kMaxValueBytes = size_t{16} << 10;
constexpr size_t kMaxSecrets = 64;
constexpr size_t kShortestHiddenPart = 8;

std::string Variable(const std::string& name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets a variable.
  const char* const value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

absl::Status Bad(std::string_view source, std::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat(source, " ", problem));
}

absl::StatusOr<std::string> ReadValue(std::string_view suffix) {
  const std::string name = absl::StrCat("JFRW_PUSH_", suffix);
  const std::string path = Variable(name + "_FILE");
  const std::string source =
      path.empty() ? name : absl::StrCat("the file in ", name, "_FILE");
  std::string text = Variable(name);
  if (!path.empty()) {
    if (!text.empty())
      return Bad(name, absl::StrCat("and ", name, "_FILE are both set"));
    const auto contents = internal::ReadFileStart(path, kMaxValueBytes + 1);
    // Without the path, which may be the value in the wrong variable.
    if (!contents.ok()) {
      const std::string_view message = contents.status().message();
      return Bad(source, absl::StrCat("cannot be read", message.substr(std::min(
                                                            message.rfind(':'),
                                                            message.size()))));
    }
    text = *contents;
  }
  if (text.size() > kMaxValueBytes) return Bad(source, "has over 16 KiB");
  const std::string_view value =
      absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF"));
  if (!path.empty() && value.empty()) return Bad(source, "is empty");
  if (std::ranges::any_of(value, absl::ascii_iscntrl))
    return Bad(source, "must be one line of UTF-8 without control characters");
  return std::string(value);
}

}  // namespace

absl::StatusOr<Credentials> Credentials::FromEnvironment(const Url& url) {
  Credentials credentials(url);
  JFRW_RETURN_IF_ERROR(credentials.Read());
  return credentials;
}

absl::Status Credentials::Read() {
  JFRW_ASSIGN_OR_RETURN(std::string user, ReadValue("USER"));
  JFRW_ASSIGN_OR_RETURN(std::string password, ReadValue("PASSWORD"));
  JFRW_ASSIGN_OR_RETURN(std::string token, ReadValue("TOKEN"));
  JFRW_ASSIGN_OR_RETURN(std::string tenant, ReadValue("TENANT"));
  if ((!user.empty() && !url_.user.empty()) ||
      (!password.empty() && !url_.password.empty()))
    return Bad("the URL and the environment", "both give a user or password");
  user += url_.user;
  password += url_.password;
  if (!token.empty() && !(user.empty() && password.empty()))
    return Bad("JFRW_PUSH_TOKEN", "cannot go with a user or a password");
  if (absl::StrContains(user, ':')) return Bad("the user", "has a colon");

  headers_.clear();
  if (constexpr std::string_view kScheme = "Bearer "; !token.empty()) {
    if (absl::StartsWithIgnoreCase(token, kScheme))
      token.erase(0, token.find_first_not_of(' ', kScheme.size()));
    headers_.push_back(absl::StrCat("Authorization: ", kScheme, token));
  } else if (!user.empty() || !password.empty()) {
    token = absl::Base64Escape(absl::StrCat(user, ":", password));
    headers_.push_back("Authorization: Basic " + token);
  }
  if (!tenant.empty()) headers_.push_back("X-Scope-OrgID: " + tenant);
  Note(token);
  Note(password);
  Note(user, /*is_name=*/!password.empty());
  Note(tenant, /*is_name=*/true);
  NoteProxies();
  tenant_ = std::move(tenant);
  return absl::OkStatus();
}

// A value may be malformed, and libcurl's error then quotes it.
void Credentials::NoteProxies() {
  for (const char* const name :
       {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}) {
    std::string both = Variable(name);
    if (!absl::StrContains(both, '@')) continue;
    both.resize(both.rfind('@'));
    if (const size_t scheme = both.find("://"); scheme != std::string::npos)
      both.erase(0, scheme + 3);
    const size_t colon = both.find(':');
    const std::string password = both.substr(colon + 1);  // Or all of it.
    Note(password);
    Note(PercentDecoded(password));
    Note(both.substr(0, colon), /*is_name=*/true);
    Note(absl::Base64Escape(
        PercentDecoded(colon == std::string::npos ? both + ":" : both)));
  }
}

void Credentials::Note(const std::string& text, bool is_name) {
  if (text.empty()) return;
  for (const Secret& secret :
       {Secret{PercentEncoded(text), is_name}, Secret{text, is_name}}) {
    std::erase(secrets_, secret);
    secrets_.push_back(secret);
    if (secrets_.size() > kMaxSecrets) secrets_.pop_front();
  }
}

const std::vector<std::string>& Credentials::Headers() {
  const std::string problem(Read().message());
  if (std::exchange(last_problem_, problem) != problem && !problem.empty())
    Say(problem + "; the earlier credentials stay in use");
  return headers_;
}

std::string Credentials::Hide(std::string_view text) const {
  std::vector<bool> is_hidden(text.size());
  for (const Secret& secret : secrets_) {
    const size_t length = std::min(secret.text.size(), kShortestHiddenPart);
    for (size_t i = 0; i + length <= text.size(); ++i) {
      if (absl::StrContains(secret.text, text.substr(i, length)))
        std::fill_n(is_hidden.begin() + static_cast<ptrdiff_t>(i), length,
                    true);
    }
  }
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!is_hidden[i]) {
      out += text[i];
    } else if (i == 0 || !is_hidden[i - 1]) {
      out += "***";
    }
  }
  return out;
}

bool Credentials::AreIn(std::string_view text) const {
  return std::ranges::any_of(secrets_, [&](const Secret& secret) {
    return !secret.is_name && absl::StrContains(text, secret.text);
  });
}

}  // namespace jfrw::cli
