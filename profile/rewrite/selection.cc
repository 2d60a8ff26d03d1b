#include "profile/rewrite/selection.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace jfrw::rewrite {

TimeRange TicksIn(TimeRange range, const format::ChunkTime& clock) {
  const auto first_tick_from = [&](int64_t nanos) {
    const int64_t nearest = TickMap(kWallClock, clock)(nanos);
    return nearest + (TickMap(clock, kWallClock)(nearest) < nanos ? 1 : 0);
  };
  return {first_tick_from(range.begin),
          range.end >= INT64_MAX - 1 ? INT64_MAX
                                     : first_tick_from(range.end + 1) - 1};
}

Batch Batch::Within(TimeRange ticks) const {
  const __int128_t span = __int128_t{time.end} - time.begin;
  if (count <= 1 || span <= 0)
    return ticks.Overlaps({time.begin, time.begin}) ? *this : Batch{};
  const int64_t gaps = count - 1;
  const auto count_before = [&](__int128_t tick) {
    return static_cast<int32_t>(std::clamp<__int128_t>(
        ((tick - time.begin) * gaps + span - 1) / span, 0, count));
  };
  const auto time_of = [&](int32_t index) {
    return static_cast<int64_t>(time.begin + span * index / gaps);
  };
  const int32_t first = count_before(ticks.begin);
  const int32_t end = count_before(__int128_t{ticks.end} + 1);
  if (first >= end) return {};
  return {{time_of(first), time_of(end - 1)}, end - first};
}

std::vector<ChunkSelection> SelectChunks(const InputSurvey& input,
                                         TimeRange range) {
  std::vector<ChunkSelection> selections(input.chunks.size());
  std::optional<size_t> first;
  size_t last = 0;
  const Descriptions jvm = DescriptionBit("jdk.JVMInformation");
  std::optional<size_t> names_jvm;  // The latest chunk that does.
  for (size_t i = 0; i < selections.size(); ++i) {
    const ChunkSurvey& chunk = input.chunks[i];
    if (chunk.is_filler) continue;
    if ((chunk.descriptions & jvm) != 0) names_jvm = i;
    const bool overlaps = SpanOf(chunk.time).Overlaps(range);
    // An event is in the chunk that was open when it ended, or a later one.
    const bool has_events =
        chunk.event_ticks.Overlaps(TicksIn(range, chunk.time));
    if (!overlaps && !has_events) continue;
    selections[i].is_read = true;
    // No other chunk can say whose events these are.
    selections[i].descriptions = DescriptionBit("jfrw.Process");
    if (overlaps || !first) {
      selections[i].descriptions = chunk.descriptions;
      first = first.value_or(i);
      last = i;
    }
    // A merged recording may go on with another JVM, which is named only once.
    if (names_jvm) {
      selections[*names_jvm].is_read = true;
      selections[*names_jvm].descriptions |= jvm;
    }
  }
  if (!first) return selections;
  selections[*first].is_boundary = selections[last].is_boundary = true;
  Descriptions present = input.chunks[*first].descriptions;
  for (size_t i = *first; i-- > 0;) {
    selections[i].descriptions = input.chunks[i].descriptions & ~present;
    selections[i].is_read = selections[i].descriptions != 0;
    present |= selections[i].descriptions;
  }
  return selections;
}

absl::flat_hash_set<const char*> SettingsOutside(const format::Chunk& chunk,
                                                 TimeRange ticks) {
  constexpr size_t kMaxNameBytes = 256;
  struct Setting {
    int64_t time;
    const char* address;
  };
  // For each type and name, the last before the range or else the first. A
  // writer may state a setting some time after it took effect.
  absl::flat_hash_map<std::pair<int64_t, std::string_view>, Setting> initial;
  absl::flat_hash_set<const char*> outside;
  chunk.ForEachEvent(
      [&](const format::Type& type, const format::ReadValue& event) {
        if (type.name != kActiveSetting) return;
        const char* const address = event.encoded().data();
        const Setting setting{event.At(0).Int(), address};
        if (ticks.Nearest(setting.time) != setting.time)
          outside.insert(setting.address);
        const std::pair key(event["id"].Int(),
                            event["name"].Text().substr(0, kMaxNameBytes));
        Setting& best = initial.try_emplace(key, setting).first->second;
        const bool is_better =
            setting.time <= ticks.begin
                ? best.time > ticks.begin || setting.time >= best.time
                : setting.time < best.time;
        if (is_better) best = setting;
      });
  for (const auto& [key, setting] : initial) outside.erase(setting.address);
  return outside;
}

}  // namespace jfrw::rewrite
