#ifndef JFRW_PROFILE_BUILDER_H_
#define JFRW_PROFILE_BUILDER_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/aggregator.h"
#include "profile/event_stream.h"
#include "profile/lock_parks.h"
#include "profile/profile.h"
#include "profile/sample_router.h"
#include "profile/views.h"

namespace jfrw::profile {

// Makes a Profile from a recording's chunks:
//
//   chunk -> EventStream -> LockParkFilter -> Aggregator -> Profile
//
// Each event passes through all stages before the next is decoded, so memory
// does not grow with the number of events. It does no I/O. One thread at a
// time.
class Builder {
 public:
  Builder() = default;
  Builder(const Builder&) = delete;  // The stages refer to each other.
  Builder& operator=(const Builder&) = delete;

  // Call it for each chunk in file order, inside format::ReadChunk(). If that
  // reports damage, part of the chunk has been added: discard the builder.
  void Add(const format::Chunk& chunk);

  Profile Finish() &&;

 private:
  Profile profile_;
  SampleRouter router_;
  EventStream stream_{profile_, router_};
  LockParkFilter filter_{profile_};
  Aggregator aggregator_{router_};
  absl::flat_hash_map<const EventSource*, uint64_t> filtered_out_;
  bool has_chunks_ = false;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_BUILDER_H_
