#include "jfr_format/reader/stable_name.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace jfrw::format {
namespace {

// The length of the address, hash or serial number that `rest` starts with,
// counting its separator, or 0.
size_t RunSpecificPrefix(std::string_view before, std::string_view rest,
                         bool follows_address) {
  const char separator = rest[0];
  if (!absl::StrContains("./+$", separator)) return 0;
  const bool is_address = separator != '$' && rest.substr(1).starts_with("0x");
  // Before JDK 15 these classes have a bare hash in place of the address.
  const size_t simple_name =
      before.size() - std::min<size_t>(before.size(), 32);
  const bool is_number =
      before.ends_with("$$Lambda") ||
      (separator != '$' &&
       (follows_address ||
        absl::StrContains(before.substr(simple_name), "LambdaForm$")));
  if (!is_address && !is_number) return 0;
  const size_t first = is_address ? 3 : 1;
  const size_t end = std::min(
      rest.size(), rest.find_first_not_of(
                       is_address ? "0123456789abcdef" : "0123456789", first));
  const bool is_whole = end == rest.size() || !absl::ascii_isalnum(rest[end]);
  return is_whole && end - first >= (is_address ? 8 : 1) ? end : 0;
}

}  // namespace

std::string StableName(std::string_view name) {
  std::string stable;
  for (size_t dropped = 0; !name.empty();) {
    dropped = RunSpecificPrefix(stable, name, dropped != 0);
    if (dropped == 0) stable += name[0];
    name.remove_prefix(std::max<size_t>(dropped, 1));
  }
  return stable;
}

}  // namespace jfrw::format
