// Decides what a range of time keeps.
#ifndef JFRW_PROFILE_REWRITE_SELECTION_H_
#define JFRW_PROFILE_REWRITE_SELECTION_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "jfr_format/chunk.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/rewrite/event_roles.h"
#include "profile/rewrite/survey.h"
#include "profile/rewrite/time_map.h"

namespace jfrw::rewrite {

// What a range of time takes from one chunk.
struct ChunkSelection {
  bool is_read = false;
  bool is_boundary = false;  // First or last in the range: written if empty.
  Descriptions descriptions = 0;  // To keep, whenever they were written.
};

// One for each chunk. The chunks that overlap `range` keep their descriptions.
// A kind that the first of them lacks comes from the latest earlier chunk that
// has it, because async-profiler describes a recording only once.
std::vector<ChunkSelection> SelectChunks(const InputSurvey& input,
                                         TimeRange range);

// The jdk.ActiveSetting events of `chunk` that hold at no time in `ticks`, by
// the address of their encoding.
absl::flat_hash_set<const char*> SettingsOutside(const format::Chunk& chunk,
                                                 TimeRange ticks);

// `count` evenly spaced samples, the first and last at the ends of `time`.
struct Batch {
  // The samples that are in `ticks`. Adjacent ranges share none and miss none.
  Batch Within(TimeRange ticks) const;

  TimeRange time;
  int32_t count = 0;
};

// The ticks of `clock` in a range of wall time. Adjacent ranges stay adjacent.
TimeRange TicksIn(TimeRange range, const format::ChunkTime& clock);

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_SELECTION_H_
