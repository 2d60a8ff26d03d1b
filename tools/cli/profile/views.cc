#include "tools/cli/profile/views.h"

#include <algorithm>

namespace jfrw::cli {

std::vector<NamedView> ViewsOf(const Profile& profile) {
  std::vector<NamedView> views = {
      {"cpu", "CPU", false, &profile.cpu},
      {"wall", "Wall clock", HasAllTimes(profile.wall), &profile.wall},
      {"lock", "Lock", true, &profile.lock},
      {"offcpu", "Off-CPU", true, &profile.off_cpu},
  };
  for (const auto& [event, view] : profile.other_samples)
    views.push_back({event, event, false, &view});
  return views;
}

bool HasAllTimes(const Profile::View& view) {
  return std::ranges::all_of(
      view.by_stack, [](const auto& row) { return row.second.nanos > 0; });
}

}  // namespace jfrw::cli
