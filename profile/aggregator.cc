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

RoutedEvent Routed(const Event& event, Sums* sums, uint64_t period_nanos,
                   std::optional<uint32_t> process) {
  constexpr uint32_t kNone = RoutedEvent::kNone;
  return {sums,
          Timed(event.weight, period_nanos),
          {event.begin, event.end},
          event.stack,
          event.thread,
          event.group.value_or(kNone),
          event.owner.value_or(kNone),
          process.value_or(kNone),
          event.span};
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

void Sums::Add(const RoutedEvent& event) {
  const Weight& weight = event.weight;
  const Pair stack{event.process, event.stack};
  if (std::exchange(last_stack_, stack) != stack || of_last_stack_ == nullptr)
    of_last_stack_ = &by_process_and_stack_[stack];
  *of_last_stack_ += weight;
  if (std::exchange(last_thread_, event.thread) != event.thread ||
      of_last_thread_ == nullptr)
    of_last_thread_ = &by_thread_[event.thread];
  *of_last_thread_ += weight;
  timeline_.Add(series_, event.time,
                {.thread = event.thread,
                 .stack = event.stack,
                 .span = event.span,
                 .process = event.process,
                 .count = weight.count,
                 .size = weight.bytes != 0 ? weight.bytes : weight.nanos});
  if (event.group == RoutedEvent::kNone) return;
  by_group_and_stack_[{event.group, event.stack}] += weight;
  if (event.owner != RoutedEvent::kNone)
    by_group_and_owner_[{event.group, event.owner}] += weight;
}

Profile::Totals Sums::Take() {
  Profile::Totals totals;
  for (const auto& [key, weight] : std::exchange(by_process_and_stack_, {})) {
    const auto [process, stack] = key;
    totals.total += weight;
    totals.by_stack[stack] += weight;
    if (process != RoutedEvent::kNone)
      totals.by_process[process][stack] = weight;
  }
  totals.by_thread.insert(by_thread_.begin(), by_thread_.end());
  for (const auto& [key, weight] : std::exchange(by_group_and_stack_, {})) {
    Profile::Group& group = totals.by_group[key.first];
    group.total += weight;
    group.by_stack[key.second] = weight;
  }
  for (const auto& [key, weight] : by_group_and_owner_)
    totals.by_group[key.first].by_owner[key.second] = weight;
  totals.moments = timeline_.Take(series_);
  return totals;
}

Sums& Aggregator::SumsOf(Key key) {
  return routed_.try_emplace(std::move(key), timeline_, routed_.size())
      .first->second;
}

void Aggregator::StartChunk(Period recorded) {
  timeline_.Cover(recorded);
  targets_.clear();
  last_key_ = {};
}

const Aggregator::Target& Aggregator::TargetOf(const ChunkKey& key) {
  if (std::exchange(last_key_, key) == key) return *last_target_;
  const auto [known, is_new] = targets_.try_emplace(key);
  if (is_new) {
    const auto [source, state, activity] = key;
    const SampleRouter::Destination to = router_.Route(*source, state);
    known->second = {to.view, &SumsOf({to.view, to.event, to.pid, activity}),
                     to.period_nanos};
  }
  return *(last_target_ = &known->second);
}

std::pair<RoutedEvent, const ViewSpec*> Aggregator::Route(
    const Event& event, std::optional<uint32_t> process) {
  const Target& to = TargetOf({event.source, event.state, event.activity});
  return {Routed(event, to.sums, to.period_nanos, process), to.view};
}

RoutedEvent Aggregator::RouteTo(const ViewSpec& view, const Event& event,
                                std::optional<uint32_t> process) {
  return Routed(
      event,
      &SumsOf({&view, std::string(event.source->type), 0, event.activity}), 0,
      process);
}

void Aggregator::Finish(Profile& profile) && {
  // By row and name. Pointers into the table sort in the table's order.
  using ViewKey = std::pair<const ViewSpec*, std::string_view>;
  std::map<ViewKey, Profile::Totals> sums;
  std::map<ViewKey, std::vector<uint32_t>> routes;
  profile.routes.resize(routed_.size());
  for (const ViewSpec& spec : ViewSpecs()) {
    if (spec.name != kViewPerEvent) sums.try_emplace({&spec, spec.name});
  }
  std::map<Activity, Profile::Totals> wall;
  std::map<const ViewSpec*, std::set<std::string>> counted, yielded;
  profile.slices = timeline_.Finish();
  for (auto& [key, routed] : routed_) {
    Profile::Totals totals = routed.Take();
    const auto& [view, name, pid, activity] = key;
    const std::string_view event = name;
    const ViewSpec* const final_view = router_.FinalView(view, event, pid);
    if (final_view == nullptr) {
      if (totals.total.count == 0) continue;
      profile.left_out[name] += totals.total.count;
      yielded[view].insert(name);
      continue;
    }
    const ViewSpec& spec = *final_view;
    if (spec.name != kViewPerEvent) counted[&spec].insert(name);
    const ViewKey to{&spec, spec.name == kViewPerEvent ? event : spec.name};
    routes[to].push_back(routed.id());
    profile.routes[routed.id()].activity = activity;
    Profile::Totals& sum = sums[to];
    if (spec.name == kWallView) sum += totals;
    MoveInto(spec.name == kWallView ? wall[activity] : sum, totals);
  }
  std::vector<Profile::View>& views = profile.views;
  views.reserve(sums.size());
  for (auto& [key, totals] : sums) {
    for (const uint32_t id : routes[key])
      profile.routes[id].view = views.size();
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
