#ifndef JFRW_PROFILE_EVENT_STREAM_H_
#define JFRW_PROFILE_EVENT_STREAM_H_

#include <cstdint>
#include <map>
#include <utility>

#include "absl/functional/function_ref.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/chunk_origin.h"
#include "profile/event.h"
#include "profile/interner.h"
#include "profile/profile.h"
#include "profile/sample_router.h"

namespace jfrw::profile {

// The first stage: decodes chunks into Events, and keeps none.
// It adds their names, stacks and threads to the profile. Of the other events,
// settings go to the router, diagnostics go to the profile, and all are
// counted.
class EventStream {
 public:
  EventStream(Profile& profile, SampleRouter& router)
      : profile_(profile), router_(router), interner_(profile) {}

  // Lends each event to `consume` or `end_span`, in file order. Call it inside
  // format::ReadChunk(), which catches what a damaged chunk throws. If the
  // chunk declares contexts, the router and origin().process are up to date
  // before the first event is lent.
  void Read(const format::Chunk& chunk, absl::FunctionRef<void(Event&)> consume,
            absl::FunctionRef<void(const EndedSpan&)> end_span);

  // Of the last chunk.
  const ChunkOrigin& origin() const { return origin_; }

 private:
  void ReadAhead(const format::Chunk& chunk);
  void ReadProcess(const format::ReadValue& event);

  Profile& profile_;
  SampleRouter& router_;
  Interner interner_;
  std::map<std::pair<int64_t, Profile::Name>, uint32_t> processes_;
  ChunkOrigin origin_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_EVENT_STREAM_H_
