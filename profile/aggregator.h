#ifndef JFRW_PROFILE_AGGREGATOR_H_
#define JFRW_PROFILE_AGGREGATOR_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "profile/event.h"
#include "profile/profile.h"
#include "profile/sample_router.h"
#include "profile/timeline.h"
#include "profile/views.h"

namespace jfrw::profile {

struct RoutedEvent;

// What becomes a Profile::Totals, in tables that are quick to add to.
class Sums {
 public:
  Sums(Timeline& timeline, uint32_t id)
      : id_(id), timeline_(timeline), series_(timeline.NewSeries()) {}

  uint32_t id() const { return id_; }  // An index of Profile::routes.

  void Add(const RoutedEvent& event);
  Profile::Totals Take();  // Once, after the last Add().

 private:
  using Pair = std::pair<uint32_t, uint32_t>;

  const uint32_t id_;
  Timeline& timeline_;
  Timeline::Series& series_;
  absl::flat_hash_map<Pair, Weight> by_process_and_stack_;
  absl::flat_hash_map<uint32_t, Weight> by_thread_;
  absl::flat_hash_map<Pair, Weight> by_group_and_stack_;
  absl::flat_hash_map<Pair, Weight> by_group_and_owner_;
  // Runs of events share these, which saves the lookups.
  Pair last_stack_;
  uint32_t last_thread_ = 0;
  Weight* of_last_stack_ = nullptr;
  Weight* of_last_thread_ = nullptr;
};

// An event whose view is known, and which can be added at any later time.
struct RoutedEvent {
  static constexpr uint32_t kNone = UINT32_MAX;

  void AddToTotals() const { sums->Add(*this); }
  // All but the weight and the time.
  auto key() const {
    return std::tie(sums, stack, thread, group, owner, process, span);
  }

  Sums* sums = nullptr;
  Weight weight;
  Period time;
  uint32_t stack = 0;
  uint32_t thread = 0;
  uint32_t group = kNone;
  uint32_t owner = kNone;
  uint32_t process = kNone;
  Profile::Name span = 0;
};

// The last stage: adds events up by stack, thread, group and time, and keeps
// none.
class Aggregator {
 public:
  Aggregator(SampleRouter& router, Detail detail)
      : router_(router), timeline_(detail) {}

  // Once the router has read the chunk's settings. `recorded` is as in
  // Timeline::Cover().
  void StartChunk(Period recorded);

  // `process` is the one that the chunk names, if any. The result is valid
  // until Finish().
  std::pair<RoutedEvent, const ViewSpec*> Route(
      const Event& event, std::optional<uint32_t> process);

  // The same for an event that was held past its chunk, and goes to `view`.
  RoutedEvent RouteTo(const ViewSpec& view, const Event& event,
                      std::optional<uint32_t> process);

  // Sets the profile's `views`, `routes` and `slices`, and adds to its
  // `left_out`.
  void Finish(Profile& profile) &&;

 private:
  using ChunkKey = std::tuple<const EventSource*, ThreadState, Activity>;
  // SampleRouter::Destination's view, event and pid, and the activity.
  using Key = std::tuple<const ViewSpec*, std::string, int64_t, Activity>;
  struct Target {
    const ViewSpec* view;
    Sums* sums;
    uint64_t period_nanos;
  };

  Sums& SumsOf(Key key);
  const Target& TargetOf(const ChunkKey& key);

  SampleRouter& router_;
  Timeline timeline_;
  std::map<Key, Sums> routed_;

  std::map<ChunkKey, Target> targets_;  // Of the current chunk.
  ChunkKey last_key_;  // Runs of events share one, which saves the lookup.
  const Target* last_target_ = nullptr;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_AGGREGATOR_H_
