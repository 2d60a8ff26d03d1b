#ifndef JFRW_PROFILE_AGGREGATOR_H_
#define JFRW_PROFILE_AGGREGATOR_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "profile/event.h"
#include "profile/profile.h"
#include "profile/sample_router.h"
#include "profile/views.h"

namespace jfrw::profile {

// The last stage: adds events up by stack, thread and group, and keeps none.
// The router cannot name their view until their chunk ends, so until then the
// sums are kept apart by event type and thread state.
class Aggregator {
 public:
  explicit Aggregator(SampleRouter& router) : router_(router) {}

  void Add(const Event& event);
  // `process` is the one that the chunk names, if any.
  void EndChunk(std::optional<uint32_t> process);

  // The value of Profile::views.
  std::vector<Profile::View> Finish() &&;

 private:
  struct ChunkSums {
    using InGroup = std::pair<Profile::Name, uint32_t>;

    void AddTo(Profile::Totals& totals, uint64_t period_nanos,
               std::optional<uint32_t> process) const;

    absl::flat_hash_map<uint32_t, Weight> by_stack;
    absl::flat_hash_map<uint32_t, Weight> by_thread;
    absl::flat_hash_map<InGroup, Weight> by_group_and_stack;
    absl::flat_hash_map<InGroup, Weight> by_group_and_owner;
  };
  using ChunkKey = std::pair<const EventSource*, ThreadState>;

  SampleRouter& router_;
  // By SampleRouter::Destination's view and event.
  std::map<std::pair<const ViewSpec*, std::string>, Profile::Totals> routed_;

  std::map<ChunkKey, ChunkSums> chunk_;
  ChunkKey last_key_;  // Runs of events share one, which saves the lookup.
  ChunkSums* last_sums_ = nullptr;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_AGGREGATOR_H_
