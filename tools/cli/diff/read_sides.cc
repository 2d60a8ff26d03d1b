#include "tools/cli/diff/read_sides.h"

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "tools/cli/filter_flags.h"
#include "tools/cli/input_files.h"
#include "tools/cli/read_profile.h"

namespace jfrw::cli::diff {
namespace {

using profile::Profile;
using View = Profile::View;

bool Has(const Recording& recording, std::string_view name) {
  return std::ranges::any_of(recording.profile.views, [&](const View& view) {
    return view.name == name && view.total.count > 0;
  });
}

bool MayBeEmpty(const Profile& profile, const profile::ViewSpec& spec,
                const profile::Filter& filter) {
  if (filter.selects_threads_or_stacks()) return profile.filter.in_range > 0;
  if (filter.selects_spans()) return !profile.filter.unfiltered.empty();
  return spec.unit == profile::WeightUnit::kNanoseconds ||
         std::ranges::any_of(profile.views, [&](const View& view) {
           return view.name == spec.remainder_of && view.total.count > 0;
         });
}

// Leaves the recording with only the view that is like `model`.
void KeepView(const View& model, Recording& recording) {
  std::vector<View> views = std::exchange(recording.profile.views, {});
  const auto found = std::ranges::find(views, model.name, &View::name);
  if (found == views.end()) {
    recording.view = model;
  } else if (found->by_activity.empty()) {
    recording.view = std::move(*found);
  } else {
    // An idle thread's time is whatever its work leaves.
    recording.view =
        found->Part({profile::Activity::kRunning, profile::Activity::kWaiting});
    recording.view.notes = {"threads that wait for work are left out"};
  }
}

}  // namespace

absl::StatusOr<std::vector<Recording>> ReadSides(
    const BySide<std::vector<std::string>>& inputs,
    const profile::Filter& filter, const std::optional<std::string>& view) {
  std::vector<Recording> recordings;
  std::vector<std::string> names;
  for (const Side side : kSides) {
    JFRW_RETURN_IF_ERROR(CheckDistinct(inputs[side]));
    for (const std::string& input : inputs[side]) {
      JFRW_ASSIGN_OR_RETURN(
          Profile profile,
          ReadProfile({input}, {filter, profile::Detail::kStacks}));
      recordings.push_back({side, std::move(profile)});
      names.push_back(NameOfInputs({input}));
    }
  }
  const auto views_of = [&](size_t run, const std::optional<std::string>& name)
      -> absl::StatusOr<std::vector<const View*>> {
    const Profile& profile = recordings[run].profile;
    JFRW_RETURN_IF_ERROR(CheckFilter(filter, profile, names[run]));
    return ChooseViews(profile, name, filter, names[run]);
  };
  auto views = views_of(0, view);
  for (size_t run = 1; run < recordings.size() && !views.ok(); ++run) {
    if (auto other = views_of(run, view); other.ok()) views = std::move(other);
  }
  JFRW_RETURN_IF_ERROR(views.status());
  const auto common = std::ranges::find_if(*views, [&](const View* each) {
    return std::ranges::all_of(recordings, [&](const Recording& recording) {
      return Has(recording, each->name);
    });
  });
  const View model =
      (view || common == views->end() ? views->front() : *common)->Part({});
  for (size_t run = 0; run < recordings.size(); ++run) {
    if (!Has(recordings[run], model.name) &&
        !MayBeEmpty(recordings[run].profile, *model.spec, filter)) {
      JFRW_RETURN_IF_ERROR(views_of(run, model.name).status());
    }
    KeepView(model, recordings[run]);
  }
  return recordings;
}

}  // namespace jfrw::cli::diff
