#include "profile/builder.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "profile/diagnostics.h"
#include "profile/saturating.h"

namespace jfrw::profile {

Builder::Builder(Options options)
    : selects_spans_(options.spans.filter.selects_spans()),
      lines_(options.lines),
      range_(options.range),
      on_event_(options.spans.on_event),
      stream_(
          profile_, router_,
          {options.lines, options.detail == Detail::kStacks, options.range}),
      filter_(profile_, options.spans.filter, options.range),
      spans_(std::move(options.spans)),
      aggregator_(router_, options.detail) {}

void Builder::AddEvent(Event& event) {
  if (const EventRole role = event.source->role; role != EventRole::kSummed) {
    if (role == EventRole::kLiveObject) return live_.Add(event);
    if (role == EventRole::kRelease) return blocks_.Free(event);
    blocks_.Allocate(event);
  }
  if (!parks_.Keeps(event)) {
    ++filtered_out_[event.source];
    return;
  }
  if (!filter_.Keeps(event)) return;
  event.activity = activities_.Of(event);
  const auto [routed, view] =
      aggregator_.Route(event, stream_.origin().process);
  if (event.context != nullptr) {
    spans_.Add(*event.context,
               SpanTimes::Of(*view, routed.weight,
                             event.activity == Activity::kWaiting),
               routed);
  }
  if (!selects_spans_) AddUnselected(event, routed);
}

// SpanTracker lends those that are in a span.
void Builder::AddUnselected(const Event& event, const RoutedEvent& routed) {
  routed.AddToTotals();
  if (on_event_ && event.context == nullptr) on_event_(routed, {});
}

void Builder::AddHeld(const ViewSpec& view, Event event,
                      std::optional<uint32_t> process) {
  if (!filter_.Keeps(event)) return;
  const RoutedEvent routed = aggregator_.RouteTo(view, event, process);
  if (!selects_spans_) AddUnselected(event, routed);
  if (event.context != nullptr && (selects_spans_ || on_event_)) {
    spans_.Add(*event.context, SpanTimes::Of(view, routed.weight, false),
               routed);
  }
}

void Builder::Skip(const format::ChunkTime& time) {
  auto [start, end] = SpanOf(time);
  start = std::clamp(start, range_.begin, range_.end);
  end = std::clamp(end, range_.begin, range_.end);
  profile_.start_nanos =
      has_chunks_ ? std::min(profile_.start_nanos, start) : start;
  profile_.end_nanos = std::max(profile_.end_nanos, end);
  has_chunks_ = true;
  aggregator_.StartChunk({profile_.start_nanos, profile_.end_nanos});
}

void Builder::Add(const format::Chunk& chunk) {
  Add(chunk, ChunkIndex(chunk, lines_));
}

void Builder::Add(const format::Chunk& chunk, const ChunkIndex& index) {
  Skip(chunk.time());
  parks_.StartChunk(chunk);
  stream_.StartChunk(chunk, index);
  const ChunkOrigin& origin = stream_.origin();
  const Heaps::Heap heap = heaps_.Of(origin);
  router_.NotePid(heap.pid);
  stream_.Read(
      chunk, [&](Event& event) { AddEvent(event); },
      [&](const EndedSpan& span) { spans_.End(span); });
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
  profile_.losses.cut_short |= was_cut_short_;
  stream_.Finish();
  std::move(spans_).Finish(profile_);
  filter_.Report(profile_.filter);
  std::move(aggregator_).Finish(profile_);
  AnnotateMemoryViews();
  return std::move(profile_);
}

}  // namespace jfrw::profile
