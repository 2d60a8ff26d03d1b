#ifndef JFRW_PROFILE_EVENT_STREAM_H_
#define JFRW_PROFILE_EVENT_STREAM_H_

#include <cstdint>
#include <map>
#include <utility>

#include "absl/functional/function_ref.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/chunk_index.h"
#include "profile/chunk_origin.h"
#include "profile/event.h"
#include "profile/filter.h"
#include "profile/interner.h"
#include "profile/profile.h"
#include "profile/sample_router.h"

namespace jfrw::profile {

// The first stage: decodes chunks into Events, and keeps none.
// It adds their names, stacks and threads to the profile. Of the other events,
// settings go to the router, diagnostics and pauses go to the profile, and all
// are counted. Call it inside format::ReadChunk(), which catches what a damaged
// chunk throws.
class EventStream {
 public:
  struct Options {
    bool lines;
    bool span_names;  // Sets Event::span.
    Period range;     // Of the pauses to keep.
  };

  EventStream(Profile& profile, SampleRouter& router, Options options)
      : profile_(profile),
        router_(router),
        options_(options),
        interner_(profile, options.lines) {}

  // Brings the router and origin() up to date.
  void StartChunk(const format::Chunk& chunk, const ChunkIndex& index);
  // After that: lends each event to `consume` or `end_span`, in file order.
  void Read(const format::Chunk& chunk, absl::FunctionRef<void(Event&)> consume,
            absl::FunctionRef<void(const EndedSpan&)> end_span);
  // After the last chunk.
  void Finish();

  // Of the last chunk.
  const ChunkOrigin& origin() const { return origin_; }

 private:
  void ReadProcess(const format::ReadValue& event);
  void ReadPause(const format::Chunk& chunk, const format::ReadValue& event);
  void KeepLongestPauses();

  Profile& profile_;
  SampleRouter& router_;
  const Options options_;
  Interner interner_;
  std::map<std::pair<int64_t, Profile::Name>, uint32_t> processes_;
  ChunkOrigin origin_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_EVENT_STREAM_H_
