#include "profile/builder.h"

#include <algorithm>
#include <string>
#include <utility>

#include "profile/diagnostics.h"
#include "profile/saturating.h"

namespace jfrw::profile {

void Builder::AddEvent(Event& event) {
  if (!filter_.Keeps(event)) {
    ++filtered_out_[event.source];
    return;
  }
  event.activity = activities_.Of(event);
  if (event.context != nullptr) {
    const auto [routed, view] = aggregator_.Route(event, stream_.process());
    spans_.Add(*event.context,
               SpanTimes::Of(*view, routed.weight.nanos,
                             event.activity == Activity::kWaiting),
               routed);
  }
  if (!has_filter_) aggregator_.Add(event);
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
  aggregator_.EndChunk(stream_.process());
  UpdateCutShort(chunk, profile_.losses.cut_short);
}

Profile Builder::Finish() && {
  for (const auto& [source, count] : filtered_out_)
    profile_.left_out[std::string(source->type)] += count;
  std::move(spans_).Finish(profile_);
  profile_.views = std::move(aggregator_).Finish();
  return std::move(profile_);
}

}  // namespace jfrw::profile
