#include "profile/aggregator.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "profile/saturating.h"

namespace jfrw::profile {
namespace {

Weight Timed(Weight weight, uint64_t period_nanos) {
  if (weight.nanos == 0) weight.nanos = Product(weight.count, period_nanos);
  return weight;
}

void MoveInto(Profile::Totals& sum, Profile::Totals& totals) {
  if (sum.total.count == 0) {
    sum = std::move(totals);
  } else {
    sum += totals;
  }
  totals = {};
}

WeightUnit UnitOf(const ViewSpec& spec, const Profile::Totals& totals) {
  using enum WeightUnit;
  if (spec.unit == kNanosecondsOrSamples)
    return totals.HasAllTimes() ? kNanoseconds : kSamples;
  return spec.unit == kBytes && totals.total.bytes == 0 ? kSamples : spec.unit;
}

RoutedEvent Routed(const Event& event, Profile::Totals* totals,
                   uint64_t period_nanos, std::optional<uint32_t> process) {
  constexpr uint32_t kNone = RoutedEvent::kNone;
  return {totals,
          Timed(event.weight, period_nanos),
          event.stack,
          event.thread,
          event.group.value_or(kNone),
          event.owner.value_or(kNone),
          process.value_or(kNone)};
}

Profile::View MakeView(const ViewSpec& spec, std::string_view name,
                       Profile::Totals totals) {
  const bool per_event = spec.name == kViewPerEvent;
  const WeightUnit unit = UnitOf(spec, totals);
  return {std::move(totals),
          &spec,
          std::string(name),
          std::string(per_event ? name : spec.title),
          std::string(per_event ? name : spec.counted_as),
          unit};
}

}  // namespace

void RoutedEvent::AddToTotals() const {
  totals->total += weight;
  totals->by_stack[stack] += weight;
  totals->by_thread[thread] += weight;
  if (process != kNone) totals->by_process[process][stack] += weight;
  if (group == kNone) return;
  Profile::Group& sums = totals->by_group[group];
  sums.total += weight;
  sums.by_stack[stack] += weight;
  if (owner != kNone) sums.by_owner[owner] += weight;
}

const Aggregator::Target& Aggregator::TargetOf(const ChunkKey& key) {
  const auto [known, is_new] = targets_.try_emplace(key);
  if (is_new) {
    const auto [source, state, activity] = key;
    const SampleRouter::Destination to = router_.Route(*source, state);
    known->second = {to.view, &routed_[{to.view, to.event, activity}],
                     to.period_nanos};
  }
  return known->second;
}

std::pair<RoutedEvent, const ViewSpec*> Aggregator::Route(
    const Event& event, std::optional<uint32_t> process) {
  const Target& to = TargetOf({event.source, event.state, event.activity});
  return {Routed(event, to.totals, to.period_nanos, process), to.view};
}

RoutedEvent Aggregator::RouteTo(const ViewSpec& view, const Event& event,
                                std::optional<uint32_t> process) {
  return Routed(
      event, &routed_[{&view, std::string(event.source->type), event.activity}],
      0, process);
}

void Aggregator::Add(const Event& event) {
  if (const ChunkKey key{event.source, event.state, event.activity};
      key != last_key_) {
    last_key_ = key;
    last_sums_ = &chunk_[key];
  }
  ChunkSums& sums = *last_sums_;
  sums.by_stack[event.stack] += event.weight;
  sums.by_thread[event.thread] += event.weight;
  if (!event.group) return;
  sums.by_group_and_stack[{*event.group, event.stack}] += event.weight;
  if (event.owner)
    sums.by_group_and_owner[{*event.group, *event.owner}] += event.weight;
}

void Aggregator::ChunkSums::AddTo(Profile::Totals& totals,
                                  uint64_t period_nanos,
                                  std::optional<uint32_t> process) const {
  const auto timed = [&](Weight weight) { return Timed(weight, period_nanos); };
  for (const auto& [stack, weight] : by_stack) {
    totals.total += timed(weight);
    totals.by_stack[stack] += timed(weight);
    if (process) totals.by_process[*process][stack] += timed(weight);
  }
  for (const auto& [thread, weight] : by_thread)
    totals.by_thread[thread] += timed(weight);
  for (const auto& [key, weight] : by_group_and_stack) {
    Profile::Group& group = totals.by_group[key.first];
    group.total += timed(weight);
    group.by_stack[key.second] += timed(weight);
  }
  for (const auto& [key, weight] : by_group_and_owner)
    totals.by_group[key.first].by_owner[key.second] += timed(weight);
}

void Aggregator::EndChunk(std::optional<uint32_t> process) {
  for (const auto& [key, sums] : chunk_) {
    const Target& to = TargetOf(key);
    sums.AddTo(*to.totals, to.period_nanos, process);
  }
  targets_.clear();
  chunk_.clear();
  last_key_ = {};
}

void Aggregator::Finish(Profile& profile) && {
  // By row and name. Pointers into the table sort in the table's order.
  std::map<std::pair<const ViewSpec*, std::string_view>, Profile::Totals> sums;
  for (const ViewSpec& spec : ViewSpecs()) {
    if (spec.name != kViewPerEvent) sums.try_emplace({&spec, spec.name});
  }
  std::map<Activity, Profile::Totals> wall;
  std::map<const ViewSpec*, std::set<std::string>> counted, yielded;
  for (auto& [key, totals] : routed_) {
    const auto& [view, name, activity] = key;
    const std::string_view event = name;
    if (view == nullptr) {
      if (totals.total.count == 0) continue;
      profile.left_out[name] += totals.total.count;
      yielded[&ViewListing(*FindSource(event))].insert(name);
      continue;
    }
    const ViewSpec& spec = *router_.FinalView(view, event);
    if (spec.name != kViewPerEvent) counted[&spec].insert(name);
    Profile::Totals& sum =
        sums[{&spec, spec.name == kViewPerEvent ? event : spec.name}];
    if (spec.name == kWallView) sum += totals;
    MoveInto(spec.name == kWallView ? wall[activity] : sum, totals);
  }
  std::vector<Profile::View>& views = profile.views;
  views.reserve(sums.size());
  for (auto& [key, totals] : sums) {
    Profile::View& view =
        views.emplace_back(MakeView(*key.first, key.second, std::move(totals)));
    view.events = counted[view.spec];
    if (yielded.contains(view.spec)) {
      view.notes.push_back(
          absl::StrCat("not counted, since they measure the same: ",
                       absl::StrJoin(yielded[view.spec], ", ")));
    }
  }
  std::ranges::find(views, &ViewNamed(kWallView), &Profile::View::spec)
      ->by_activity = std::move(wall);
}

}  // namespace jfrw::profile
