#include "tools/cli/push/samples.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/builder.h"
#include "profile/views.h"
#include "tools/cli/export/frames.h"
#include "tools/cli/read_profile.h"

namespace jfrw::cli {
namespace {

using profile::Profile;
using Sample = Samples::Sample;

constexpr int64_t kWindowNanos = 15'000'000'000;
// For the traces that wait for their spans' final names.
constexpr size_t kOpenTraceBytes = size_t{2} << 20;
// Bounds the memory, whatever count a file states.
constexpr uint64_t kMaxParts = 1 << 14;

void AddInParts(Sample sample, uint64_t max_events, std::vector<Sample>& to) {
  profile::Weight& rest = sample.weight;
  const uint64_t count = std::max(max_events, rest.count / kMaxParts);
  while (rest.count > count) {
    const profile::Weight part{count, rest.nanos / rest.count * count,
                               rest.bytes / rest.count * count};
    to.emplace_back(sample).weight = part;
    rest = {rest.count - count, rest.nanos - part.nanos,
            rest.bytes - part.bytes};
  }
  to.push_back(sample);
}

}  // namespace

profile::EventSink Samples::Sink(int64_t window_nanos) {
  return [this, window_nanos](const profile::RoutedEvent& event,
                              const profile::EventContext& context) {
    // Memory that is still held belongs to the time at which it was seen.
    constexpr int64_t kLatest = INT64_MAX / 2;
    const double age = event.weight.age_sum > 0 ? event.weight.MeanAge() : 0;
    const int64_t time = std::clamp<int64_t>(event.time.end, 0, kLatest) +
                         static_cast<int64_t>(std::min(age, 0x1p61));
    Window& window = windows_.try_emplace(time / window_nanos, layout_.threads)
                         .first->second;
    window.time = {std::min(window.time.begin, time),
                   std::max(window.time.end, time)};
    window.add(event, context);
  };
}

absl::Status Samples::MakeBatches() {
  PrepareStacks(profile_, layout_.class_is_frame);
  const auto within = [&](int64_t time) {
    return std::max(profile_.start_nanos, std::min(time, profile_.end_nanos));
  };
  for (auto& [index, window] : windows_) {
    std::map<uint32_t, std::vector<Sample>> by_view;
    JFRW_RETURN_IF_ERROR(window.store.ForEach([&](const Sample& sample) {
      if (const std::optional<uint32_t> view =
              profile_.routes[sample.route].view) {
        const bool is_wall = profile_.views[*view].name == profile::kWallView;
        AddInParts(sample, is_wall ? UINT64_MAX : layout_.max_events,
                   by_view[*view]);
      }
      return absl::OkStatus();
    }));
    for (auto& [view, samples] : by_view) {
      batches_.push_back({&profile_.views[view],
                          {within(window.time.begin), within(window.time.end)},
                          &window.store,
                          std::move(samples)});
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Samples> Samples::OfInput(const std::string& input,
                                         Layout layout) {
  Samples result(layout);
  JFRW_ASSIGN_OR_RETURN(
      result.profile_,
      ReadProfile({input},
                  {.lines = true, .on_event = result.Sink(kWindowNanos)}));
  JFRW_RETURN_IF_ERROR(result.MakeBatches());
  return result;
}

absl::StatusOr<Samples> Samples::OfSlice(std::string chunk, Layout layout) {
  Samples result(layout);
  {
    profile::Builder builder({.spans = {.max_bytes = kOpenTraceBytes,
                                        .on_event = result.Sink(INT64_MAX)},
                              .lines = true});
    JFRW_RETURN_IF_ERROR(format::ReadChunk(
        chunk, 0, [&](const format::Chunk& read) { builder.Add(read); }));
    std::string().swap(chunk);
    result.profile_ = std::move(builder).Finish();
  }
  JFRW_RETURN_IF_ERROR(result.MakeBatches());
  std::erase_if(result.batches_, [](const Batch& batch) {
    return batch.view->name == profile::kNativeLeakView;
  });
  return result;
}

}  // namespace jfrw::cli
