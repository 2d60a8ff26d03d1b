#include "tools/cli/help_flags.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace jfrw::cli {

std::vector<HelpFlag> FlagsInHelp(std::string_view help) {
  using Pair = std::pair<std::string_view, std::string_view>;
  std::vector<HelpFlag> flags;
  size_t described =
      0;  // The flags before this one have all their description.
  for (const std::string_view line : absl::StrSplit(help, '\n')) {
    if (line.starts_with("   ")) {
      for (HelpFlag& flag : std::span(flags).subspan(described)) {
        absl::StrAppend(&flag.description, flag.description.empty() ? "" : " ",
                        absl::StripAsciiWhitespace(line));
      }
      continue;
    }
    described = flags.size();
    if (!line.starts_with("  -")) continue;
    const Pair columns =
        absl::StrSplit(line.substr(2), absl::MaxSplits("  ", 1));
    bool is_alias = false;  // It follows a short name that has no value.
    for (const std::string_view entry : absl::StrSplit(columns.first, ", ")) {
      if (!entry.starts_with('-')) break;
      const Pair words = absl::StrSplit(entry, ' ');
      HelpFlag& flag = is_alias ? flags.back() : flags.emplace_back();
      flag.names.push_back(words.first);
      flag.value = words.second;
      flag.is_optional = absl::ConsumePrefix(&flag.value, "[") &&
                         absl::ConsumeSuffix(&flag.value, "]");
      flag.description = absl::StripAsciiWhitespace(columns.second);
      is_alias = flag.value.empty() && !words.first.starts_with("--");
    }
  }
  return flags;
}

const HelpFlag* FindFlag(const std::vector<HelpFlag>& flags,
                         std::string_view name) {
  for (const HelpFlag& flag : flags) {
    if (std::ranges::find(flag.names, name) != flag.names.end()) return &flag;
  }
  return nullptr;
}

}  // namespace jfrw::cli
