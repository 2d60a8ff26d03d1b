#ifndef JFRW_TOOLS_CLI_PUSH_CREDENTIALS_H_
#define JFRW_TOOLS_CLI_PUSH_CREDENTIALS_H_

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/cli/push/url.h"

namespace jfrw::cli {

// What identifies us to the server: the URL's user and password, or
// JFRW_PUSH_USER, _PASSWORD, _TOKEN and _TENANT. With _FILE appended, each of
// those variables names a file that holds the value. No error quotes a value.
class Credentials {
 public:
  static absl::StatusOr<Credentials> FromEnvironment(const Url& url);

  // Reads the files again. While one is missing or invalid, as it may be during
  // a rotation, the last good values stay.
  const std::vector<std::string>& Headers();

  const std::string& tenant() const { return tenant_; }

  // `text` with stars for the credentials, earlier ones and the proxies' too.
  // Parts are hidden as well, since a server may cut or escape what it repeats.
  std::string Hide(std::string_view text) const;

  // Whether `text` has a whole password or token.
  bool AreIn(std::string_view text) const;

 private:
  struct Secret {
    std::string text;
    bool is_name = false;  // Of a user or a tenant.
    bool operator==(const Secret&) const = default;
  };

  explicit Credentials(Url url) : url_(std::move(url)) {}

  absl::Status Read();
  void NoteProxies();
  void Note(const std::string& text, bool is_name = false);

  Url url_;
  std::vector<std::string> headers_;
  std::string tenant_;
  std::deque<Secret> secrets_;  // The one in use last is at the back.
  std::string last_problem_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_CREDENTIALS_H_
