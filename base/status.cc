#include "base/status.h"

#include <system_error>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace jfrw::internal {

absl::Status SystemError(std::string_view action, int error) {
  return {absl::ErrnoToStatusCode(error),
          absl::StrCat(action, ": ", std::generic_category().message(error))};
}

std::string Quote(std::string_view text) {
  constexpr size_t kMaxShown = 300;
  return absl::StrCat("\"", absl::Utf8SafeCEscape(text.substr(0, kMaxShown)),
                      text.size() > kMaxShown ? "...\"" : "\"");
}

std::string_view Explain(const absl::Status& status) noexcept {
  if (status.ok() || !status.message().empty()) return status.message();
  return absl::IsResourceExhausted(status) ? "out of memory"
                                           : "an error without a message";
}

}  // namespace jfrw::internal
