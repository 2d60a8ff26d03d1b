#include "profile/aggregator.h"

#include <string_view>

#include "profile/saturating.h"

namespace jfrw::profile {
namespace {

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

void Aggregator::Add(const Event& event) {
  if (const ChunkKey key{event.source, event.state}; key != last_key_) {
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
  const auto timed = [&](Weight weight) {
    if (weight.nanos == 0) weight.nanos = Product(weight.count, period_nanos);
    return weight;
  };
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
    const SampleRouter::Destination to = router_.Route(*key.first, key.second);
    sums.AddTo(routed_[{to.view, to.event}], to.period_nanos, process);
  }
  chunk_.clear();
  last_key_ = {};
}

std::vector<Profile::View> Aggregator::Finish() && {
  // By row and name. Pointers into the table sort in the table's order.
  std::map<std::pair<const ViewSpec*, std::string_view>, Profile::Totals> sums;
  for (const ViewSpec& spec : ViewSpecs()) {
    if (spec.name != kViewPerEvent) sums.try_emplace({&spec, spec.name});
  }
  for (auto& [key, totals] : routed_) {
    const std::string_view event = key.second;
    const ViewSpec& spec = *router_.FinalView(key.first, event);
    Profile::Totals& sum =
        sums[{&spec, spec.name == kViewPerEvent ? event : spec.name}];
    if (sum.total.count == 0) {
      sum = std::move(totals);
    } else {
      sum += totals;
    }
  }
  std::vector<Profile::View> views;
  views.reserve(sums.size());
  for (auto& [key, totals] : sums)
    views.push_back(MakeView(*key.first, key.second, std::move(totals)));
  return views;
}

}  // namespace jfrw::profile
