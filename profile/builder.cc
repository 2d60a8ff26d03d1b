#include "profile/builder.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "profile/diagnostics.h"
#include "profile/saturating.h"

namespace jfrw::profile {

void Builder::AddEvent(Event& event) {
  if (const EventRole role = event.source->role; role != EventRole::kSummed) {
    if (role == EventRole::kLiveObject) return live_.Add(event);
    if (role == EventRole::kRelease) return blocks_.Free(event);
    blocks_.Allocate(event);
  }
  if (!filter_.Keeps(event)) {
    ++filtered_out_[event.source];
    return;
  }
  event.activity = activities_.Of(event);
  if (event.context != nullptr) {
    const auto [routed, view] =
        aggregator_.Route(event, stream_.origin().process);
    if (view != nullptr) {
      spans_.Add(*event.context,
                 SpanTimes::Of(*view, routed.weight,
                               event.activity == Activity::kWaiting),
                 routed);
    }
  }
  if (!has_filter_) aggregator_.Add(event);
}

void Builder::AddHeld(const ViewSpec& view, const Event& event,
                      std::optional<uint32_t> process) {
  const RoutedEvent routed = aggregator_.RouteTo(view, event, process);
  if (!has_filter_) {
    routed.AddToTotals();
  } else if (event.context != nullptr) {
    spans_.Add(*event.context, SpanTimes::Of(view, routed.weight, false),
               routed);
  }
}

void Builder::Add(const format::Chunk& chunk) {
  const auto [start, end] = SpanOf(chunk.time());
  profile_.start_nanos =
      has_chunks_ ? std::min(profile_.start_nanos, start) : start;
  profile_.end_nanos = std::max(profile_.end_nanos, end);
  has_chunks_ = true;

  filter_.StartChunk(chunk);
  stream_.Read(
      chunk, [&](Event& event) { AddEvent(event); },
      [&](const EndedSpan& span) { spans_.End(span); });
  const ChunkOrigin& origin = stream_.origin();
  aggregator_.EndChunk(origin.process);
  const Heaps::Heap heap = heaps_.Of(origin);
  live_.EndChunk(origin, heap);
  blocks_.EndChunk(origin, heap, router_.SamplesNativeMemory());
  UpdateCutShort(chunk, profile_.losses.cut_short);
}

void Builder::AnnotateMemoryViews() {
  const auto view = [&](std::string_view name) -> Profile::View& {
    return *std::ranges::find(profile_.views, &ViewNamed(name),
                              &Profile::View::spec);
  };
  live_.Annotate(view(kLiveView));
  blocks_.Annotate(view(kNativeMemoryView), view(kNativeLeakView));
  for (Profile::View& each : profile_.views) {
    if (each.spec->unit != WeightUnit::kBytes) continue;
    if (each.unit != WeightUnit::kBytes) {
      each.notes.emplace_back("the file gives no sizes, so shares go by count");
    } else if (each.has_raw_sizes) {
      each.notes.emplace_back(
          "sizes are those of the samples themselves, not weights: the total "
          "is too low, and favours large allocations");
    }
  }
}

Profile Builder::Finish() && {
  for (const auto& [source, count] : filtered_out_)
    profile_.left_out[std::string(source->type)] += count;
  const auto add_to = [&](std::string_view name) {
    return [this, &view = ViewNamed(name)](const Event& event,
                                           std::optional<uint32_t> process) {
      AddHeld(view, event, process);
    };
  };
  live_.Release(add_to(kLiveView));
  blocks_.Release(add_to(kNativeLeakView));
  std::move(spans_).Finish(profile_);
  std::move(aggregator_).Finish(profile_);
  AnnotateMemoryViews();
  return std::move(profile_);
}

}  // namespace jfrw::profile
