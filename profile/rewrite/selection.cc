#include "profile/rewrite/selection.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace jfrw::rewrite {

std::vector<ChunkSelection> SelectChunks(const InputSurvey& input,
                                         TimeRange range) {
  std::vector<ChunkSelection> selections(input.chunks.size());
  std::optional<size_t> first;
  size_t last = 0;
  for (size_t i = 0; i < selections.size(); ++i) {
    const ChunkSurvey& chunk = input.chunks[i];
    if (chunk.is_filler) continue;
    const bool overlaps = SpanOf(chunk.time).Overlaps(range);
    // An event is in the chunk that was open when it ended, or a later one.
    const bool has_events = chunk.event_ticks.Overlaps(
        Mapped(range, TickMap(kWallClock, chunk.time)));
    if (!overlaps && !has_events) continue;
    selections[i].is_read = true;
    if (overlaps || !first) {
      selections[i].descriptions = chunk.descriptions;
      first = first.value_or(i);
      last = i;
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
        const Setting setting{event.At(0).Int(), event.encoded().data()};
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
