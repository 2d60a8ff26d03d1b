#ifndef JFRW_TOOLS_CLI_REPORT_METHOD_MATCH_H_
#define JFRW_TOOLS_CLI_REPORT_METHOD_MATCH_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "profile/profile.h"

namespace jfrw::cli::report {

struct MethodMatch {
  const profile::Profile::View* view = nullptr;
  std::vector<bool> methods;  // By an index of Profile::methods.
  std::string name;           // In full, or the pattern if it matches several.
};

// Finds the method that a user means by `text`, in the first of `views` that
// has it. The name may lack its package or class, have any letter case, '/',
// '#' or
// "::" for a dot, and parameters after it, or be a part of one name only. With
// '*' it may stand for several methods. Otherwise that is InvalidArgument, and
// no match is NotFound; both list candidates.
absl::StatusOr<MethodMatch> MatchMethod(
    const profile::Profile& profile,
    std::span<const profile::Profile::View* const> views,
    std::string_view text);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_METHOD_MATCH_H_
