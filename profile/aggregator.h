#ifndef JFRW_PROFILE_AGGREGATOR_H_
#define JFRW_PROFILE_AGGREGATOR_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "profile/event.h"
#include "profile/profile.h"
#include "profile/sample_router.h"
#include "profile/views.h"

namespace jfrw::profile {

// An event whose view is known, and which can be added at any later time.
struct RoutedEvent {
  static constexpr uint32_t kNone = UINT32_MAX;

  void AddToTotals() const;
  // All but the weight.
  auto key() const {
    return std::tie(totals, stack, thread, group, owner, process);
  }

  Profile::Totals* totals = nullptr;
  Weight weight;
  uint32_t stack = 0;
  uint32_t thread = 0;
  uint32_t group = kNone;
  uint32_t owner = kNone;
  uint32_t process = kNone;
};

// The last stage: adds events up by stack, thread and group, and keeps none.
// The router cannot name their view until their chunk ends, so until then the
// sums are kept apart by event type, thread state and activity.
class Aggregator {
 public:
  explicit Aggregator(SampleRouter& router) : router_(router) {}

  void Add(const Event& event);
  // `process` is the one that the chunk names, if any.
  void EndChunk(std::optional<uint32_t> process);

  // In place of Add(), if the router has read all of the chunk's settings. The
  // result is valid until Finish(). Its view is null if none counts the event.
  std::pair<RoutedEvent, const ViewSpec*> Route(
      const Event& event, std::optional<uint32_t> process);

  // The same for an event that was held past its chunk, and goes to `view`.
  RoutedEvent RouteTo(const ViewSpec& view, const Event& event,
                      std::optional<uint32_t> process);

  // Sets the profile's `views`, and adds to its `left_out`.
  void Finish(Profile& profile) &&;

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
  using ChunkKey = std::tuple<const EventSource*, ThreadState, Activity>;
  struct Target {
    const ViewSpec* view;
    Profile::Totals* totals;
    uint64_t period_nanos;
  };

  const Target& TargetOf(const ChunkKey& key);

  SampleRouter& router_;
  // By SampleRouter::Destination's view and event, and by activity.
  std::map<std::tuple<const ViewSpec*, std::string, Activity>, Profile::Totals>
      routed_;

  std::map<ChunkKey, ChunkSums> chunk_;
  std::map<ChunkKey, Target> targets_;
  ChunkKey last_key_;  // Runs of events share one, which saves the lookup.
  ChunkSums* last_sums_ = nullptr;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_AGGREGATOR_H_
