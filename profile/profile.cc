#include "profile/profile.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace jfrw::profile {
namespace {

void AddAll(Profile::Weights& sums, const Profile::Weights& more) {
  auto next = sums.begin();  // Both are sorted, so this is often the place.
  for (const auto& [index, weight] : more) {
    next = sums.try_emplace(next, index);
    next++->second += weight;
  }
}

}  // namespace

Profile::Totals& Profile::Totals::operator+=(const Totals& other) {
  total += other.total;
  AddAll(by_stack, other.by_stack);
  AddAll(by_thread, other.by_thread);
  for (const auto& [name, more] : other.by_group) {
    Group& group = by_group[name];
    group.total += more.total;
    AddAll(group.by_stack, more.by_stack);
    AddAll(group.by_owner, more.by_owner);
  }
  for (const auto& [process, more] : other.by_process)
    AddAll(by_process[process], more);
  moments.insert(moments.end(), other.moments.begin(), other.moments.end());
  return *this;
}

bool Profile::Totals::HasAllTimes() const {
  return std::ranges::all_of(
      by_stack, [](const auto& row) { return row.second.nanos > 0; });
}

std::string_view Profile::View::UnitName() const {
  if (unit == WeightUnit::kBytes) return "bytes";
  return unit == WeightUnit::kNanoseconds ? "nanoseconds" : "samples";
}

Profile::View Profile::View::Part(
    std::initializer_list<Activity> activities) const {
  View part{{}, spec, name, title, counted_as, unit};
  for (const Activity activity : activities) {
    if (const auto found = by_activity.find(activity);
        found != by_activity.end())
      part += found->second;
  }
  return part;
}

std::string Profile::FullName(const Method& method) const {
  const std::string& type = names[method.class_name];
  return absl::StrCat(type, type.empty() ? "" : ".", names[method.name]);
}

std::string ListLosses(const Profile& profile) {
  const Profile::Losses& losses = profile.losses;
  std::vector<std::string> lost;
  if (losses.cut_short)
    lost.push_back(absl::StrCat("the end, since ", kCutShort));
  if (losses.outputs > 0) {
    lost.push_back(
        absl::StrCat(losses.events_in_outputs,
                     " earlier events, since the output was removed, "
                     "moved or truncated"));
  }
  const auto note = [&](uint64_t count, std::string_view what) {
    if (count > 0) lost.push_back(absl::StrCat(count, " ", what));
  };
  note(losses.cpu_samples, "CPU samples");
  for (const auto& [type, weight] : losses.events)
    note(weight.count, profile.names[type] + " events");
  note(losses.bytes, "bytes of events");
  note(losses.unsampled_threads, "threads had no CPU timer");
  return absl::StrJoin(lost, "; ");
}

std::string ListEvents(const std::map<std::string, uint64_t>& counts) {
  std::string list;
  for (const auto& [type, count] : counts)
    absl::StrAppend(&list, list.empty() ? "" : ", ", type, " (", count, ")");
  return list.empty() ? "no events" : list;
}

}  // namespace jfrw::profile
