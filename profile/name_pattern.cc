#include "profile/name_pattern.h"

#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace jfrw::profile {

bool MatchesGlob(std::string_view glob, std::string_view text) {
  // On a mismatch only the last '*' needs to take more.
  size_t after_star = std::string_view::npos;
  size_t star_end = 0;
  size_t next = 0;
  for (size_t at = 0; at < text.size();) {
    if (next < glob.size() && glob[next] == '*') {
      after_star = ++next;
      star_end = at;
    } else if (next < glob.size() &&
               (glob[next] == '?' || glob[next] == text[at])) {
      ++next;
      ++at;
    } else if (after_star != std::string_view::npos) {
      next = after_star;
      at = ++star_end;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', next) == std::string_view::npos;
}

bool MatchesAnyGlob(std::string_view globs, std::string_view text) {
  for (const std::string_view glob : absl::StrSplit(globs, ',')) {
    if (MatchesGlob(glob, text)) return true;
  }
  return false;
}

bool MatchesEventType(std::string_view pattern, std::string_view type) {
  const std::string glob = absl::AsciiStrToLower(pattern);
  const std::string name = absl::AsciiStrToLower(type);
  return MatchesGlob(glob, name) ||
         MatchesGlob(glob, name.substr(name.rfind('.') + 1));
}

std::vector<std::string> SplitPatterns(std::span<const std::string> lists) {
  std::vector<std::string> patterns;
  for (const std::string& list : lists) {
    for (const std::string_view pattern :
         absl::StrSplit(list, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty())) {
      patterns.emplace_back(pattern);
    }
  }
  return patterns;
}

}  // namespace jfrw::profile
