#ifndef JFRW_PROFILE_BUILDER_H_
#define JFRW_PROFILE_BUILDER_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/activity.h"
#include "profile/aggregator.h"
#include "profile/chunk_index.h"
#include "profile/chunk_origin.h"
#include "profile/event_filter.h"
#include "profile/event_stream.h"
#include "profile/live_snapshots.h"
#include "profile/lock_parks.h"
#include "profile/profile.h"
#include "profile/sample_router.h"
#include "profile/span_tracker.h"
#include "profile/unfreed_blocks.h"
#include "profile/views.h"

namespace jfrw::profile {

// Makes a Profile from a recording's chunks:
//
//   chunk -> EventStream -> LockParkFilter -> EventFilter
//         -> ActivityClassifier -> SpanTracker -> Aggregator -> Profile
//
// SpanTracker holds events up to a limit. LiveSnapshots and UnfreedBlocks hold
// the memory that is still in use, and pass it to SpanTracker at the end. So
// memory does not grow with the number of events. It does no I/O. One thread at
// a time.
class Builder {
 public:
  struct Options {
    SpanTracker::Options spans;  // It has the whole filter.
    Period range;                // What that filter's times resolve to.
    Detail detail = Detail::kTotals;
    bool lines = false;
  };

  Builder() : Builder(Options{}) {}
  explicit Builder(Options options);
  Builder(const Builder&) = delete;  // The stages refer to each other.
  Builder& operator=(const Builder&) = delete;

  // Call it for each chunk in file order, inside format::ReadChunk(). If that
  // reports damage, part of the chunk has been added: discard the builder.
  void Add(const format::Chunk& chunk);
  // The same with its index, whose `lines` must be those of the options.
  void Add(const format::Chunk& chunk, const ChunkIndex& index);
  // In its place, for a chunk that has nothing in the range.
  void Skip(const format::ChunkTime& time);

  // Before a file's first chunk, if there are several files.
  void StartFile() { was_cut_short_ |= profile_.losses.cut_short; }

  Profile Finish() &&;

 private:
  void AddEvent(Event& event);
  void AddHeld(const ViewSpec& view, Event event,
               std::optional<uint32_t> process);
  void AddUnselected(const Event& event, const RoutedEvent& routed);
  void AnnotateMemoryViews();

  const bool selects_spans_;
  const bool lines_;
  const Period range_;
  const EventSink on_event_;
  Profile profile_;
  SampleRouter router_;
  EventStream stream_;
  LockParkFilter parks_{profile_};
  EventFilter filter_;
  ActivityClassifier activities_{profile_};
  SpanTracker spans_;
  Heaps heaps_;
  LiveSnapshots live_;
  UnfreedBlocks blocks_;
  Aggregator aggregator_;
  absl::flat_hash_map<const EventSource*, uint64_t> filtered_out_;
  bool has_chunks_ = false;
  bool was_cut_short_ = false;  // An earlier file was.
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_BUILDER_H_
