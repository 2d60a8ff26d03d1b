#ifndef JFRW_PROFILE_LIVE_SNAPSHOTS_H_
#define JFRW_PROFILE_LIVE_SNAPSHOTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "profile/chunk_origin.h"
#include "profile/event.h"
#include "profile/profile.h"

namespace jfrw::profile {

// Holds each heap's last snapshot of live objects. A writer lists the same
// objects again at each dump, and jfrw lists each in two event types.
class LiveSnapshots {
 public:
  // Gets an event, and the index of its process if that is known.
  using Consumer =
      absl::FunctionRef<void(const Event&, std::optional<uint32_t>)>;

  void Add(const Event& object);
  void EndChunk(const ChunkOrigin& chunk, Heaps::Heap heap);

  // After the last chunk: lends the objects that count.
  void Release(Consumer consume);
  // After that.
  void Annotate(Profile::View& view) const;

 private:
  struct Snapshot {
    int64_t ticks = 0;
    std::vector<Event> objects;
    int64_t pid = 0;  // 0 if it is not known.
    std::optional<uint32_t> process;
    bool has_raw_sizes = false;
    bool is_one_of_several = false;
  };

  // The one of `known` that is of the process of `next`, or null. If no chunk
  // names that process, a thread that both have shows it.
  static Snapshot* FindRival(std::vector<Snapshot>& known, const Snapshot& next,
                             const format::ChunkTime& clock);

  std::map<const EventSource*, std::vector<Event>> chunk_;
  // By heap.
  std::map<std::pair<uint32_t, const EventSource*>, std::vector<Snapshot>> last_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_LIVE_SNAPSHOTS_H_
