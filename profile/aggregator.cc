#include "profile/aggregator.h"

#include <algorithm>
#include <string_view>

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

Profile::View MakeView(const ViewSpec& spec, std::string_view name,
                       Profile::Totals totals) {
  const bool per_event = spec.name == kViewPerEvent;
  const bool timed =
      spec.unit == WeightUnit::kNanoseconds ||
      (spec.unit == WeightUnit::kNanosecondsOrSamples && totals.HasAllTimes());
  return {std::move(totals),
          &spec,
          std::string(name),
          std::string(per_event ? name : spec.title),
          std::string(per_event ? name : spec.counted_as),
          timed};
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
  constexpr uint32_t kNone = RoutedEvent::kNone;
  const Target& to = TargetOf({event.source, event.state, event.activity});
  return {{to.totals, Timed(event.weight, to.period_nanos), event.stack,
           event.thread, event.group.value_or(kNone),
           event.owner.value_or(kNone), process.value_or(kNone)},
          to.view};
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

std::vector<Profile::View> Aggregator::Finish() && {
  // By row and name. Pointers into the table sort in the table's order.
  std::map<std::pair<const ViewSpec*, std::string_view>, Profile::Totals> sums;
  for (const ViewSpec& spec : ViewSpecs()) {
    if (spec.name != kViewPerEvent) sums.try_emplace({&spec, spec.name});
  }
  std::map<Activity, Profile::Totals> wall;
  for (auto& [key, totals] : routed_) {
    const auto& [view, name, activity] = key;
    const std::string_view event = name;
    const ViewSpec& spec = *router_.FinalView(view, event);
    Profile::Totals& sum =
        sums[{&spec, spec.name == kViewPerEvent ? event : spec.name}];
    if (spec.name == kWallView) sum += totals;
    MoveInto(spec.name == kWallView ? wall[activity] : sum, totals);
  }
  std::vector<Profile::View> views;
  views.reserve(sums.size());
  for (auto& [key, totals] : sums)
    views.push_back(MakeView(*key.first, key.second, std::move(totals)));
  std::ranges::find(views, &ViewNamed(kWallView), &Profile::View::spec)
      ->by_activity = std::move(wall);
  return views;
}

}  // namespace jfrw::profile
