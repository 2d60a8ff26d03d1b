// The ways to look at a profile, which report and flame share.
#ifndef JFRW_TOOLS_CLI_PROFILE_VIEWS_H_
#define JFRW_TOOLS_CLI_PROFILE_VIEWS_H_

#include <string_view>
#include <vector>

#include "tools/cli/profile/profile.h"

namespace jfrw::cli {

// Lives as long as its profile.
struct NamedView {
  std::string_view flag;  // The value of --view.
  std::string_view title;
  bool timed = false;  // Weighs nanoseconds, not samples.
  const Profile::View* events = nullptr;

  uint64_t Amount(const Weight& weight) const {
    return timed ? weight.nanos : weight.count;
  }
};

// The standard views, empty or not, and then the profile's other samples.
std::vector<NamedView> ViewsOf(const Profile& profile);

// Whether the file gives the period of every sample in `view`.
bool HasAllTimes(const Profile::View& view);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PROFILE_VIEWS_H_
