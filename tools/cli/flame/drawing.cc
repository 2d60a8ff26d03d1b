#include "tools/cli/flame/drawing.h"

#include <utility>

namespace jfrw::cli {

using profile::Profile;

Subject Subject::Whole(const Profile::View& view) {
  return {&view, view.title, {{"", &view}}};
}

std::vector<Subject> Subject::DrawnFor(const Profile::View& view) {
  using enum profile::Activity;
  Subject busy{&view, view.title};
  Subject idle{&view, "Idle threads"};
  for (const auto& [activity, totals] : view.by_activity) {
    if (view.Amount(totals.total) == 0) continue;
    if (activity == kRunning || activity == kWaiting) {
      busy.parts.push_back(
          {activity == kRunning ? "Running" : "Waiting", &totals});
    } else {
      idle.parts.push_back({"", &totals});
    }
  }
  if (busy.parts.size() == 1) busy.parts[0].title = "";
  std::vector<Subject> subjects;
  if (!busy.parts.empty()) subjects.push_back(std::move(busy));
  if (!idle.parts.empty()) subjects.push_back(std::move(idle));
  if (subjects.empty()) subjects.push_back(Whole(view));
  return subjects;
}

}  // namespace jfrw::cli
