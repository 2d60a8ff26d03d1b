#ifndef JFRW_RECORDER_SINKS_CHUNK_INDEX_H_
#define JFRW_RECORDER_SINKS_CHUNK_INDEX_H_

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/wakeup.h"

namespace jfrw::internal {

// When an output's chunks were last written to, so that a dump can start at a
// recent one without reading the others. A position is a file offset or a
// serial number. Old chunks come to share entries, which bounds the memory.
class ChunkIndex {
 public:
  // Positions never decrease.
  void Written(uint64_t position,
               SteadyClock::time_point now = SteadyClock::now()) {
    if (entries_.empty() || entries_.back().position != position) {
      if (entries_.size() == kMaxEntries) JoinOlderHalf();
      entries_.push_back({position});
    }
    entries_.back().written = now;
  }

  // Where the chunks begin that were written to in the `last` time before the
  // newest write. 0 if `last` is 0.
  uint64_t Start(std::chrono::nanoseconds last) const {
    if (last.count() == 0 || entries_.empty()) return 0;
    const SteadyClock::time_point now = entries_.back().written;
    return std::partition_point(
               entries_.begin(), entries_.end() - 1,
               [&](const Entry& entry) { return now - entry.written > last; })
        ->position;
  }

 private:
  static constexpr size_t kMaxEntries = 1024;

  struct Entry {
    uint64_t position;
    SteadyClock::time_point written;
  };

  void JoinOlderHalf() {
    for (size_t i = 0; i < kMaxEntries / 4; ++i)
      entries_[i] = {entries_[2 * i].position, entries_[2 * i + 1].written};
    entries_.erase(entries_.begin() + kMaxEntries / 4,
                   entries_.begin() + kMaxEntries / 2);
  }

  std::vector<Entry> entries_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_CHUNK_INDEX_H_
